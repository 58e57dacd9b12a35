"""A workbook's sheet, which is read as the CSV that it would be saved as."""

from collections.abc import Iterator

from mfistream.inputs.files.lines import Lines
from mfistream.inputs.files.sources import Source, display_name
from mfistream.inputs.formats.base import BadLines
from mfistream.inputs.formats.xlsx import as_csv
from mfistream.inputs.reading import Reading
from mfistream.inputs.shaping.shaper import Shaper


class SheetReading(Reading):
    def __init__(self, name: str, input_format: str, shaper: Shaper, bad_lines: BadLines) -> None:
        super().__init__(name, input_format, shaper, bad_lines)
        self.lines = Lines("utf-8")

    def chunks(self, source: Source, start: int = 0) -> Iterator[bytes]:
        notify = (lambda _: None) if start else self._shaper.notify
        with source.whole_file(self.format) as file:
            for chunk in as_csv(file, display_name(source.path), self._shaper.settings.sheet, notify):
                if len(chunk) > start:
                    yield chunk[start:]
                start = max(0, start - len(chunk))
