"""One report, in one call."""

from collections import deque
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any

from mfistream.engine.entry_points import reading_options, reports, run
from mfistream.engine.hooks import Hooks
from mfistream.engine.job import Job
from mfistream.engine.run import Run
from mfistream.errors import InputError, SettingError
from mfistream.inputs.settings import InputSettings
from mfistream.mining.explaining.query import ExplainQuery
from mfistream.model.rows import as_rows, is_frame, is_path
lazy from mfistream.inputs.dicts import Objects
lazy from mfistream.results.explanations import ExplanationReport

_OF_MANY_REPORTS = ("every", "by", "changes", "follow")


def mine(source: Any, **options: Any) -> Any:
    """The frequent itemsets, or with `rules` the rules, of a file, a data frame, dicts or baskets.

    `options` are those of `mfistream mine --help`, with `_` for `-`. The usual ones:

    - How frequent: `support` (0.01 or "1%"), `min_count` or `top`.
    - Which itemsets: `min_size`, `max_size`, `containing`, `target` ("closed" or "maximal") and `sort` ("count").
    - Rules: `rules=True`, with `significant`, `min_confidence`, `rank`, `if_` and `then`.
    - Input: `id_column` and `item_column`, or `columns`; `where`; `time_column` with a `window`.

    >>> dict(mine([["tea", "milk"], ["tea", "milk"], ["tea"]], min_count=2, sort="count"))
    {('tea',): 3, ('milk',): 2, ('milk', 'tea'): 2}
    """
    if name := next((name for name in _OF_MANY_REPORTS if options.get(name)), None):
        raise SettingError(
            f"`{name}` gives many reports: take them from run(Job.of(source, {name}=..., ...)). "
            "Each has to_arrow(header=True), whose rows say which report and key they are of"
        )
    found = run(Job.of(source, **options)) if is_path(source) or is_frame(source) else _of_iterable(source, options)
    if not (last := deque(found, maxlen=1)):
        raise InputError(
            "the input does not hold a whole previous window; give a shorter `window`, or the `time_column`"
        )
    if last[0].withheld:
        raise last[0].withheld
    return last[0]


def explain(source: Any, **options: Any) -> ExplanationReport:
    """What sets a group apart in a file, a data frame, dicts or baskets. `options` are the command's.

    >>> requests = [{"host": f"web{n % 4}", "status": 500 if n % 8 == 1 else 200} for n in range(400)]
    >>> [(row.items, row.count, row.baseline_count) for row in explain(requests, when="status>=500")]
    [(('host=web1',), 50, 50)]
    """
    # Any `min_ratio` makes it an explanation, whatever else is missing.
    report: ExplanationReport = mine(source, **{"min_ratio": ExplainQuery.min_ratio} | options)
    return report


def _of_iterable(source: Any, options: dict[str, Any]) -> Iterator[Any]:
    rest = iter(as_rows(source))
    first = list(islice(rest, 1))
    whole = chain(first, rest) if rest is source else source
    if first and is_frame(first[0]):
        return run(Job.of(whole, **options))
    timed, job = options.pop("timed", False), Job.of(**options | {"input": "jsonl"})
    if first and not isinstance(first[0], Mapping):
        return _of_baskets(whole, timed, job)
    engine, hooks = job.new_engine(job.new_window()), Hooks()
    records = Objects(whole, job.input, **reading_options(job.input, engine.window, False, hooks))
    return chain.from_iterable(Run(records, engine, hooks))


def _of_baskets(baskets: Any, timed: bool, job: Job) -> Iterator[Any]:
    usual = InputSettings(input="jsonl", timezone=job.input.timezone, **job.query.reading)
    if name := next((name for name, value in vars(job.input).items() if value != getattr(usual, name)), None):
        raise SettingError(f"`{name}` is for files, frames and dicts; baskets are taken as they are")
    return reports(baskets, job.new_window(), job.query, timed=timed, threads=job.threads)
