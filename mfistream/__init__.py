"""Exact frequent itemsets over a sliding window of a stream.

>>> from mfistream import TransactionWindow
>>> window = TransactionWindow(3)
>>> window.extend(["acd", "bce", "abce", "be"])
>>> list(window.mine(support=0.6, target="closed", sort="count"))
[(('b', 'e'), 3), (('b', 'c', 'e'), 2)]
"""

# Lazy, so that a short run of the command pays only for what it needs.
lazy from mfistream.engine.entry_points import reports, run
lazy from mfistream.engine.hooks import Hooks
lazy from mfistream.engine.job import Job
lazy from mfistream.engine.once import explain, mine
lazy from mfistream.errors import MfistreamError
lazy from mfistream.inputs.opening import read
lazy from mfistream.mining.explaining.query import ExplainQuery
lazy from mfistream.mining.query import Query, RuleQuery
lazy from mfistream.quest import generate
lazy from mfistream.results.itemsets import Report
lazy from mfistream.state import load
lazy from mfistream.windows.adaptive import AdaptiveWindow
lazy from mfistream.windows.time import TimeWindow
lazy from mfistream.windows.transaction import TransactionWindow

__version__ = "0.2.0"
__all__ = [
    "AdaptiveWindow",
    "ExplainQuery",
    "Hooks",
    "Job",
    "MfistreamError",
    "Query",
    "Report",
    "RuleQuery",
    "TimeWindow",
    "TransactionWindow",
    "explain",
    "generate",
    "load",
    "mine",
    "read",
    "reports",
    "run",
]
