"""The output of IBM's Quest generator: `id id count item...`."""

from mfistream.errors import SettingError
from mfistream.inputs.formats.base import BadLines
from mfistream.inputs.formats.fields import Faults, FieldReader, Fields
from mfistream.inputs.shaping.shaper import Shaper
from mfistream.kernels.inputs.tokenise import rows_not_counting

_LEADING = 3


class IbmReader(FieldReader):
    def __init__(self, shaper: Shaper, bad_lines: BadLines, source: str) -> None:
        super().__init__(shaper, bad_lines, source)
        if max(self.time_fields.stop, (self.key_field or 0) + 1) >= _LEADING:
            raise SettingError("in ibm input `time_column` and `by` can only be one of the two ids: 1 or 2")

    def items_of(self, fields: Fields, faults: Faults) -> Fields:
        for row in rows_not_counting(fields.offsets, fields.numbers(_LEADING - 1), _LEADING):
            if fields.of_row(row):
                faults[row] = "it is not two ids, a count and that many items"
        return self.skip_empty(fields.without(0, _LEADING), faults)
