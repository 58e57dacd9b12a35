"""How two sets of itemsets, or of rules, differ, where their windows were not searched together."""

from array import array

from mfistream.kernels.analyses.sides import itemsets_of, mark_as_left
from mfistream.kernels.mining.counting import counts_before
from mfistream.kernels.mining.ordering import in_item_order, places
from mfistream.kernels.mining.records import labels_used, lacking, relabel
from mfistream.kernels.windows.selecting import find_ids, ids_counted, spell_out
from mfistream.mining.limits import Budget
from mfistream.mining.records import Records, joined
from mfistream.model.batch import Names, Transactions


def difference(before: Records, now: Records, transactions: Transactions) -> Records:
    """Both are in item order, and so are the changes. What has left is counted in `transactions`."""
    budget, trailing = Budget.unlimited(), max(before.trailing, now.trailing)  # both were within the limit
    both = Names.of(list({*before.names, *now.names}))
    names = spell_out(both, in_item_order(both, memoryview(array("i", range(both.size)))))
    old, new = joined(before.pages), joined(now.pages)
    labels = {name: label for label, name in enumerate(names)}
    for page, own in ((old, before.names), (new, now.names)):
        relabel(page, memoryview(array("i", map(labels.__getitem__, own))), trailing)
    left = lacking(old, new, trailing)
    itemsets = itemsets_of(left) if trailing else joined([left])
    involved = ids_counted(labels_used(itemsets, len(names)), 1)
    relabel(itemsets, places(involved, len(names)))
    ids = find_ids(transactions.names, [names[label] for label in involved])
    counts = counts_before(transactions, ids, itemsets, memoryview(array("i", [0, transactions.size])), budget.spend)
    mark_as_left(left, counts[len(counts) // 2 :], trailing)
    return Records(names, [lacking(new, old, trailing), left], 0, trailing).sorted("items", budget=budget)
