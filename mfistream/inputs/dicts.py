"""Records that are Python dicts, read as the same records in a JSON file would be."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import msgspec

from mfistream.inputs.events import Mark
from mfistream.inputs.feed import Feed
from mfistream.inputs.files.sources import STDIN
from mfistream.inputs.reading import Reading
from mfistream.inputs.settings import InputSettings
from mfistream.kernels.inputs.collect import MISSING
from mfistream.model.batch import Batch

_AT_ONCE = 5000


class Objects(Feed):
    def __init__(self, records: Iterable[Mapping[str, Any]], settings: InputSettings, **options: Any) -> None:
        super().__init__([STDIN], replace(settings, input="jsonl"), **options)
        self._records = iter(records)

    def __iter__(self) -> Iterator[Batch | Mark]:
        reading = Reading("the records", "jsonl", self.shaper, self.bad_lines)
        encoder = msgspec.json.Encoder(enc_hook=_as_plain)
        while records := list(islice(self._records, _AT_ONCE)):
            yield from self.push(reading, encoder.encode_lines(records))
        yield from self.complete(reading)
        yield from self.close_group()


def _as_plain(value: Any) -> Any:
    """NumPy's numbers and arrays have `tolist`, and what pandas has for a missing value is no item."""
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else None if str(value) in MISSING else str(value)
