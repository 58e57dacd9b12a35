"""Reports hold views of memory that they share with their window. A pickle has a copy of just their own part."""

from array import array
from dataclasses import fields
from typing import Any

from mfistream.kernels.windows.store import concatenated
from mfistream.mining.records import Records
from mfistream.mining.union import Selection
from mfistream.model.batch import PADDING, Names, Transactions


def reduced(report: Any) -> tuple[Any, ...]:
    return _rebuilt, (type(report), {each.name: _copied(getattr(report, each.name)) for each in fields(report)})


def _rebuilt(kind: type, values: dict[str, Any]) -> Any:
    return kind(**{name: _viewed(value) for name, value in values.items()})


def _copied(value: Any) -> Any:
    if isinstance(value, Records | Selection):
        records = value.as_records()
        return records._replace(pages=list(map(_array, records.pages)))
    if isinstance(value, Transactions):
        (text, starts), ids, offsets = concatenated([value]).transactions()
        return Transactions(Names(bytes(text[: starts[-1]]) + PADDING, _array(starts)), _array(ids), _array(offsets))
    return value


def _viewed(value: Any) -> Any:
    if isinstance(value, Records):
        return value._replace(pages=[memoryview(page) for page in value.pages])
    if isinstance(value, Transactions):
        (text, starts), ids, offsets = value
        return Transactions(Names(text, memoryview(starts)), memoryview(ids), memoryview(offsets))
    return value


def _array(view: memoryview) -> Any:
    return array(view.format, bytes(view))
