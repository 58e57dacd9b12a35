"""What an analysis gives the pipeline: a miner, whose findings turn into reports when their time comes."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from mfistream.analyses.sharing.series import Series
from mfistream.mining.limits import Budget
from mfistream.mining.query import Query
from mfistream.model.snapshot import Slides, Snapshot
from mfistream.results.base import AnyReport, Reports


class Findings(ABC):
    """What was found for `size` windows in a row, at a `load` of 1 if that takes as much memory as is wanted."""

    size = 1
    load = 0.0
    itemsets = 0

    @abstractmethod
    def reports(self, window: int, slides: Slides, first_number: int) -> Iterator[Reports]:
        """The reports of `slides`, which start with this one of the windows."""


class Miner(ABC):
    """For one lane, or for any. Mining may happen on any thread."""

    query: Query

    @abstractmethod
    def mine_alone(self, snapshot: Snapshot, may_share: bool, budget: Budget) -> Findings:
        """This is where a report is withheld, so nothing is raised for its size."""

    @abstractmethod
    def mine_together(self, series: Series, windows: range, budget: Budget) -> Findings | None:
        """Findings for some of these windows, from the first on. None says that the first has to be mined alone."""


class OneReport(Findings):
    """Of a window that was mined alone. The report gets its number when it is delivered."""

    def __init__(self, report: AnyReport, load: float = 1) -> None:
        self._report, self.load = report, load
        self.itemsets = report.records.size if load < 1 else 0  # otherwise it is in no span, and stays packed

    def reports(self, window: int, slides: Slides, first_number: int) -> Iterator[Reports]:
        self._report.number = first_number
        yield [self._report]
