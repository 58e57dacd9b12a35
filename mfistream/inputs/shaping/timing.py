"""The times of the transactions being collected, and of the records that are passed over among them."""

from array import array

from mfistream.inputs.shaping.keys import KeyColumn
from mfistream.model.batch import LONG_AGO, Batch, Transactions


class Timing:
    def __init__(self) -> None:
        self.times, self.lines = array("q"), array("q")
        self.began: int | None = None
        self.watermark = LONG_AGO
        self._watermarks = array("q")  # for the transactions that came before `watermark` last moved

    def saw(self, moment: int) -> None:
        self.began = moment if self.began is None else self.began

    def pass_over(self, moment: int, unfinished: int = 0) -> None:
        """A record gives no transaction. It comes after the `unfinished` ones, whose times are yet to be listed."""
        self.saw(moment)
        if moment > self.watermark:
            self._watermarks.extend([self.watermark] * (len(self.times) + unfinished - len(self._watermarks)))
            self.watermark = moment

    def keep_only(self, rows: list[int]) -> None:
        """The transactions were merged into these. Their order is lost, so the watermark comes after them all."""
        self.times, self.lines = (array("q", map(column.__getitem__, rows)) for column in (self.times, self.lines))
        self._watermarks = array("q", [LONG_AGO]) * len(rows)

    def batch(self, transactions: Transactions, source: str) -> Batch:
        size, times, lines = len(self.times), self.times, self.lines
        self.times, self.lines = array("q"), array("q")
        if self.watermark == LONG_AGO:
            return Batch(transactions, memoryview(times), memoryview(lines), source)
        watermarks = self._watermarks + array("q", [self.watermark]) * (size + 1 - len(self._watermarks))
        del self._watermarks[:size]
        return Batch(transactions, memoryview(times), memoryview(lines), source, memoryview(watermarks), self.began)


def labelled(transactions: Transactions, source: str, timing: Timing | None, keys: KeyColumn | None) -> Batch:
    batch = timing.batch(transactions, source) if timing else Batch(transactions, source=source)
    return batch if keys is None else batch._replace(keys=keys.take())
