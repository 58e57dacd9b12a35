"""What to tell the user whose report is withheld."""

from mfistream.analyses.catalogue import analysis_for
from mfistream.mining.giants import giants_in
from mfistream.mining.limits import why_withheld
from mfistream.mining.query import Query
from mfistream.mining.workers import usable_cores
from mfistream.model.batch import Transactions
from mfistream.model.keys import described
from mfistream.model.snapshot import Extent, Slides, Snapshot
from mfistream.results.base import AnyReport


def withheld_notice(report: AnyReport, query: Query, names_giants: bool = True) -> str:
    assert report.withheld

    def fits(rest: Transactions) -> bool:
        slides = Slides(Snapshot(rest, 0, rest.size, Extent(1, rest.size, rest.size)))
        return not any(ready[0].withheld for ready in analysis_for(query, usable_cores()).submit(slides, 1, True))

    name = f"report {report.number}" + (f" of {described(report.key)}" if report.key else "")
    notice = f"{name} is withheld: {why_withheld(report.withheld, query, report.min_count)}"
    if not (names_giants and report.too_much and (giants := giants_in(report.too_much, fits))):
        return notice
    they = "one transaction has" if giants.many == 1 else f"{giants.many:,} transactions have"
    return (
        f"{name} is withheld because {they} more than {giants.length:,} items (up to {giants.longest:,}); "
        f"`max_basket` {giants.length} leaves such out. Otherwise, {notice.partition(': ')[2]}"
    )
