"""Which analysis a query asks for. Each is imported only when it is wanted."""

from mfistream.analyses.analysis import Analysis
from mfistream.errors import SettingError
from mfistream.mining.explaining.query import ExplainQuery
from mfistream.mining.query import Query
from mfistream.results.base import Columns
lazy from mfistream.analyses.changes import Changes
lazy from mfistream.analyses.explanations import Explanations
lazy from mfistream.analyses.itemsets import Itemsets
lazy from mfistream.analyses.rule_changes import ChangingRules
lazy from mfistream.analyses.rules import Rules
lazy from mfistream.results.explanations import ExplanationReport
lazy from mfistream.results.itemsets import Report
lazy from mfistream.results.rules import columns_of_rules


def analysis_for(query: Query, threads: int, *, changes: bool = False, overlap: bool = False) -> Analysis:
    if isinstance(query, ExplainQuery):
        return Explanations(query, threads, overlap, changes)
    if changes and query.sort not in (None, "items"):
        raise SettingError("changes are always in item order: drop `sort`")
    if changes and query.rules:
        return ChangingRules(query, threads, overlap)
    if changes:
        return Changes(query, threads, overlap)
    if query.rules:
        return Rules(query, threads, overlap)
    return Itemsets(query, threads, overlap)


def columns_for(query: Query, changes: bool) -> Columns:
    """Those that its reports will declare."""
    if isinstance(query, ExplainQuery):
        columns = ExplanationReport.columns
    else:
        columns = columns_of_rules(query.rules.significant) if query.rules else Report.columns
    return columns.signed() if changes else columns
