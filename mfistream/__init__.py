"""Exact frequent itemsets over a sliding window of a stream.

>>> from mfistream import TransactionWindow
>>> window = TransactionWindow(3)
>>> window.extend(["acd", "bce", "abce", "be"])
>>> list(window.mine(support=0.6, target="closed", sort="count"))
[(('b', 'e'), 3), (('b', 'c', 'e'), 2)]
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mfistream.analyses.itemset_reports import Report as Report
    from mfistream.engine.hooks import Hooks as Hooks
    from mfistream.engine.job import Job as Job
    from mfistream.engine.once import explain as explain, mine as mine
    from mfistream.engine.running import reports as reports, run as run
    from mfistream.errors import MfistreamError as MfistreamError
    from mfistream.inputs.opening import read as read
    from mfistream.mining.explaining.query import ExplainQuery as ExplainQuery
    from mfistream.mining.query import Query as Query, RuleQuery as RuleQuery
    from mfistream.quest import generate as generate
    from mfistream.state import load as load
    from mfistream.windows.adaptive import AdaptiveWindow as AdaptiveWindow
    from mfistream.windows.time import TimeWindow as TimeWindow
    from mfistream.windows.transaction import TransactionWindow as TransactionWindow

__version__ = "0.1.0"

# Imported on first use, so that a short run of the command pays only for what it needs.
_HOMES = {
    "AdaptiveWindow": "windows.adaptive",
    "ExplainQuery": "mining.explaining.query",
    "Hooks": "engine.hooks",
    "Job": "engine.job",
    "MfistreamError": "errors",
    "Query": "mining.query",
    "Report": "analyses.itemset_reports",
    "RuleQuery": "mining.query",
    "TimeWindow": "windows.time",
    "TransactionWindow": "windows.transaction",
    "explain": "engine.once",
    "generate": "quest",
    "load": "state",
    "mine": "engine.once",
    "read": "inputs.opening",
    "reports": "engine.running",
    "run": "engine.running",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'mfistream' has no attribute {name!r}")
        return getattr(import_module(f"mfistream.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
