"""What every kind of report is made by."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from mfistream.mining.query import Query
from mfistream.mining.records import Records
from mfistream.model.snapshot import Slides
from mfistream.results.base import Reports


class Analysis(ABC):
    """One serves all lanes. A report that would be too large is withheld, so that the stream can go on."""

    noun: ClassVar[str]  # for one of its rows

    def __init__(self, query: Query, threads: int, overlap: bool = False) -> None:
        self.query, self.threads, self.overlap = query, threads, overlap
        self._baselines: dict[bytes, Records] = {}

    @abstractmethod
    def submit(self, slides: Slides, first_number: int, wait: bool = False) -> Iterator[Reports]:
        """Yield the reports that are ready. With `overlap`, some may be left for later, unless it is to `wait`."""

    @property
    @abstractmethod
    def is_busy(self) -> bool: ...

    @abstractmethod
    def ready(self) -> Iterator[Reports]:
        """The reports that have been left, as far as they are ready now."""

    @abstractmethod
    def drain(self) -> Iterator[Reports]:
        """All the reports that have been left."""

    @abstractmethod
    def close(self) -> None:
        """Abandon the reports under way."""

    def baselines(self) -> dict[bytes, Records]:
        """What each lane's next report is compared with. An analysis that compares nothing hands them on unchanged."""
        return self._baselines

    def restore(self, baselines: dict[bytes, Records]) -> None:
        self._baselines = baselines

    def forget(self, lane: bytes) -> None:
        self._baselines.pop(lane, None)
