"""Which analysis a query asks for. Each is imported only when it is wanted."""

from mfistream.analyses.analysis import Analysis
from mfistream.mining.query import Query


def analysis_for(query: Query, threads: int, *, changes: bool = False, overlap: bool = False) -> Analysis:
    if changes:
        from mfistream.analyses.changes import Changes

        return Changes(query, threads, overlap)
    if query.rules:
        from mfistream.analyses.rules import Rules

        return Rules(query, threads, overlap)
    from mfistream.analyses.itemsets import Itemsets

    return Itemsets(query, threads, overlap)
