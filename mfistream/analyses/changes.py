"""What entered and left since the last report."""

from mfistream.analyses.baseline import Baseline
from mfistream.analyses.sharing.background import Background
from mfistream.analyses.sharing.findings import Miner
from mfistream.analyses.sharing.pipeline import Pipeline
from mfistream.analyses.sharing.series import Series, added_by
from mfistream.analyses.sharing.tasks import Task
from mfistream.kernels.buffers import is_memory_short
from mfistream.mining.query import Query
from mfistream.mining.records import NOTHING, Records
from mfistream.model.snapshot import Slides, Snapshot

_MOST_LEADS = 1000  # any further keys are compared with their baselines, which takes less memory


class Changes(Pipeline):
    noun = "change"

    def __init__(self, query: Query, threads: int, overlap: bool = False) -> None:
        super().__init__(query, threads, overlap)
        if is_memory_short():  # a baseline and the window that it is compared with are as much as there is room for
            self.background = Background(1)
        self._lanes: dict[bytes, Baseline] = {}
        self._leads: dict[bytes, Snapshot] = {}  # the window that came due last in each lane

    def baselines(self) -> dict[bytes, Records]:
        return {lane: baseline.itemsets for lane, baseline in self._lanes.items()}

    def restore(self, baselines: dict[bytes, Records]) -> None:
        self._lanes = {lane: Baseline(self.query, self.threads, itemsets) for lane, itemsets in baselines.items()}

    def forget(self, lane: bytes) -> None:
        super().forget(lane)
        self._lanes.pop(lane, None)
        self._leads.pop(lane, None)

    def close(self) -> None:
        super().close()
        self._leads.clear()

    def miner_for(self, lane: bytes) -> Miner:
        if lane not in self._lanes:
            self._lanes[lane] = Baseline(self.query, self.threads, NOTHING)
        return self._lanes[lane]

    def begin_series(self, slides: Slides) -> Series:
        lead = self._leads.pop(slides.lane, None)
        return Series(self.query, slides.first, lead if lead and added_by(lead, slides.first) is not None else None)

    def note_extended(self, task: Task) -> None:
        if len(self._leads) < _MOST_LEADS or task.lane in self._leads:
            self._leads[task.lane] = task.series.last

    def may_share(self, slides: Slides) -> bool:
        return self.query.algorithm == "search"

    def most_windows(self, series: Series) -> int:
        return super().most_windows(series) if series.has_lead else 1
