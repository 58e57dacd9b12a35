"""`max_basket`: leaving out the transactions that are too long."""

from array import array
from itertools import accumulate, compress, pairwise

from mfistream.kernels.windows.offsets import lengths_of, longest_span
from mfistream.kernels.windows.selecting import gather, ids_counted
from mfistream.kernels.windows.store import concatenated
from mfistream.model.batch import LONG_AGO, Batch, Keys
from mfistream.model.items import MATCH


class Trimmer:
    def __init__(self, most: int) -> None:
        self.most, self.dropped = most, 0

    def apply(self, batch: Batch) -> Batch:
        """Those that are left out still move time."""
        if longest_span(batch.transactions.offsets) <= self.most:
            return batch
        distinct = concatenated([batch.transactions]).transactions()
        (names, ids, offsets), size = distinct, distinct.size
        mark = each.index(MATCH) if MATCH in (each := names.each()) else -1
        long = [
            row
            for row in ids_counted(lengths_of(offsets), self.most + 1)
            if offsets[row + 1] - offsets[row] - (mark in ids[offsets[row] : offsets[row + 1]]) > self.most
        ]
        self.dropped += len(long)
        ranges = array("q", [edge for before, row in pairwise([-1, *long, size]) for edge in (before + 1, row)])
        is_kept = bytearray(b"\1") * (size + 1)
        for row in long:
            is_kept[row] = False

        def kept(column: memoryview | None) -> memoryview | None:
            return column and memoryview(array(column.format, compress(column, is_kept)))

        keys = batch.keys and Keys(batch.keys.names, kept(batch.keys.ids) or batch.keys.ids[:0])
        trimmed = Batch(
            gather(distinct, memoryview(ranges)), kept(batch.times), kept(batch.lines), batch.source, keys=keys
        )
        if not batch.times:
            return trimmed
        passed = accumulate(
            (LONG_AGO if keep else time for time, keep in zip(batch.times, is_kept, strict=False)),
            max,
            initial=LONG_AGO,
        )
        watermarks = array("q", (max(time, batch.watermark_at(row)) for row, time in enumerate(passed)))
        return trimmed._replace(watermarks=kept(memoryview(watermarks)), began=batch.first_time)

    def summary(self) -> str | None:
        many = f"{self.dropped:,} transaction{'s' * (self.dropped != 1)}"
        return f"left out {many} of more than {self.most:,} items, for `max_basket`" if self.dropped else None
