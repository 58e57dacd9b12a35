"""What `mfistream peek` tells of an input."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

from mfistream.errors import InputError
from mfistream.inputs.feed import Feed
from mfistream.inputs.formats.catalogue import format_of, with_own_time
from mfistream.inputs.settings import OWN_TIME, InputSettings
from mfistream.model.batch import Batch
from mfistream.model.duration import as_datetime, time_zone
from mfistream.model.keys import described, key_named
from mfistream.model.snapshot import Reach
from mfistream.outputs.fimi import FimiWriter

_MOST_ITEMS = 40


def lines_about(path: str, count: int, options: dict[str, Any], notify: Callable[[str], None]) -> Iterator[str]:
    """Records with no options are read as `explain` would. What is known is shown before any error."""
    given = InputSettings(**options)
    settings = with_own_time(replace(given, every_column=True), [path], needs_time=True)
    feed, rows = Feed([path], settings, reach=Reach(transactions=1), notify=notify), list[str]()
    feed.is_timeless = True
    try:
        with closing(_transactions(feed)) as transactions:
            while len(rows) < count and (row := next(transactions, None)) is not None:
                rows.append(row)
    except InputError:
        yield from _summary(feed, path, given)
        yield from rows
        raise
    yield from _summary(feed, path, given)
    yield from rows or ["There are no transactions."]
    for notice in filter(None, [*(feed.advice(has_given=False) if not rows else ()), feed.skipped()]):
        notify(notice)


def _summary(feed: Feed, path: str, given: InputSettings) -> Iterator[str]:
    if not (reading := feed.reading):
        return
    reader, settings = reading.reader, feed.shaper.settings
    name = reading.reader.format or reading.format
    is_named = name == format_of(path, InputSettings(input=given.input, pattern=given.pattern))
    yield f"format   {name}" + ("" if is_named else f" (`mine` needs --input {name})")
    if columns := reader.column_names():
        yield f"columns  {', '.join(columns)}"
    times = reader.own_time() if settings.time_column == OWN_TIME else settings.time_columns
    yield f"time     {', '.join(times) or 'none; --time-column names one'}"
    yield ""


def _transactions(feed: Feed) -> Any:
    spell, zone, number = FimiWriter().spell, time_zone(feed.settings.timezone), 0
    for batch in (event for event in feed if isinstance(event, Batch)):
        (names, ids, offsets), keys = batch.transactions, batch.keys.names.each() if batch.keys else []
        texts = names.each()
        for row in range(batch.transactions.size):
            items = [
                spell(text.decode())
                for text in dict.fromkeys(texts[item] for item in ids[offsets[row] : offsets[row + 1]])
                if text
            ]
            parts = [str(number := number + 1)]
            parts += [as_datetime(batch.times[row], zone).isoformat()] if batch.times else []
            parts += [f"[{described(key_named(keys[batch.keys.ids[row]], feed.settings.by))}]"] if batch.keys else []
            more = [f"… and {len(items) - _MOST_ITEMS:,} more"] * (len(items) > _MOST_ITEMS)
            yield "  ".join([*parts, " ".join([*items[:_MOST_ITEMS], *more])])
