"""Many reports of changes that are ready together. None is made an object unless it is asked for."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import overload

from mfistream.kernels.windows.offsets import filled_rows
from mfistream.mining.changing import SpanChanges
from mfistream.model.snapshot import Slides
from mfistream.results.base import AnyReport
from mfistream.results.itemsets import ChangeReport


class PackedChanges(Sequence[ChangeReport]):
    """The reports of those `slides` in which anything was `found` to change."""

    def __init__(self, found: SpanChanges, slides: Slides, first_number: int) -> None:
        self.found, self.slides, self.first_number = found, slides, first_number
        self.windows = filled_rows(found.offsets)

    def __len__(self) -> int:
        return len(self.windows)

    @overload
    def __getitem__(self, index: int) -> ChangeReport: ...

    @overload
    def __getitem__(self, index: slice) -> list[ChangeReport]: ...

    def __getitem__(self, index: int | slice) -> ChangeReport | list[ChangeReport]:
        if isinstance(index, slice):
            return list(map(self._report, self.windows[index]))
        return self._last if index == -1 else self._report(self.windows[index])

    def __iter__(self) -> Iterator[ChangeReport]:
        return map(self._report, self.windows)

    @cached_property
    def _last(self) -> ChangeReport:
        """Everything that these pass through asks for it."""
        return self._report(self.windows[-1])

    def _report(self, window: int) -> ChangeReport:
        found = self.found
        changes = found.changes.between(found.offsets[window], found.offsets[window + 1])
        extent = self.slides.extent_at(window)
        return ChangeReport(self.first_number + window, extent, found.min_counts[window], changes, None)


def rows_in(reports: Sequence[AnyReport]) -> int:
    if isinstance(reports, PackedChanges):
        return reports.found.offsets[-1] - reports.found.offsets[0]
    return sum(report.records.size for report in reports)
