"""How two sets of itemsets differ, where their windows were not searched together."""

from __future__ import annotations

from array import array

from mfistream.kernels.mining.counting import recount
from mfistream.kernels.mining.ordering import in_item_order, places
from mfistream.kernels.mining.records import labels_used, lacking, relabel
from mfistream.kernels.windows.selecting import find_ids, ids_counted, spell_out
from mfistream.mining.limits import Budget
from mfistream.mining.records import Records, joined
from mfistream.model.batch import Names, Transactions


def difference(before: Records, now: Records, transactions: Transactions) -> Records:
    """Both are in item order, and so are the changes. What has left is counted in `transactions`."""
    budget = Budget.unlimited()  # both were within the limit
    both = Names.of(list({*before.names, *now.names}))
    names = spell_out(both, in_item_order(both, memoryview(array("i", range(both.size)))))
    old, new = joined(before.pages), joined(now.pages)
    relabel(old, find_ids(Names.of(names), before.names))
    relabel(new, find_ids(Names.of(names), now.names))
    left = lacking(old, new)
    involved = ids_counted(labels_used(left, len(names)), 1)
    relabel(left, places(involved, len(names)))
    recount(transactions, find_ids(transactions.names, [names[label] for label in involved]), left, budget.spend)
    relabel(left, involved)
    return Records(names, [lacking(new, old), left], 0).sorted("items", budget=budget)
