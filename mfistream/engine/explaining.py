"""One explanation, in one call."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from os import PathLike
from typing import Any

from mfistream.analyses.explanation_reports import ExplanationReport
from mfistream.engine.hooks import Hooks
from mfistream.engine.job import Job
from mfistream.engine.run import Run
from mfistream.engine.running import reading_options, reports, run
from mfistream.errors import InputError, SettingError
from mfistream.inputs.objects import Objects
from mfistream.mining.explaining.query import ExplainQuery
from mfistream.model.rows import NotRowsError, as_rows

_OF_MANY_REPORTS = ("every", "by", "changes", "follow")


def explain(source: str | PathLike[str] | Iterable[Any], **options: Any) -> ExplanationReport:
    """What sets a group apart in a file, in records that are dicts, or in baskets. `options` are the command's.

    >>> requests = [{"host": f"web{n % 4}", "status": 500 if n % 8 == 1 else 200} for n in range(400)]
    >>> [(row.items, row.count, row.baseline_count) for row in explain(requests, when="status>=500")]
    [(('host=web1',), 50, 50)]
    """
    if name := next((name for name in _OF_MANY_REPORTS if options.get(name)), None):
        raise SettingError(f"`{name}` gives many reports: take them from run(Job.of(path, when=..., {name}=...))")
    options = {"min_ratio": ExplainQuery.min_ratio} | options  # which makes it an explanation, whatever else is missing
    found = run(Job.of(source, **options)) if isinstance(source, str | PathLike) else _of_objects(source, options)
    if not (last := deque(found, maxlen=1)):
        raise InputError(
            "the input does not hold a whole previous window; give a shorter `window`, or the `time_column`"
        )
    report: ExplanationReport = last[0]
    if report.withheld:
        raise report.withheld
    return report


def _of_objects(source: Iterable[Any], options: dict[str, Any]) -> Iterator[Any]:
    if hasattr(source, "to_dict") and options.get("when"):
        raise NotRowsError('a data frame would give its columns, not its rows. Give df.to_dict("records")')
    rest = iter(as_rows(source))
    first = list(islice(rest, 1))
    if first and not isinstance(first[0], Mapping):
        timed, job = options.pop("timed", False), Job.of(**options | {"input": "jsonl"})
        return reports(chain(first, rest), job.new_window(), job.query, timed=timed, threads=job.threads)
    job, hooks = Job.of(**options | {"input": "jsonl"}), Hooks()
    engine = job.new_engine(job.new_window())
    records = Objects(chain(first, rest), job.input, **reading_options(job.input, engine.window, False, hooks))
    return chain.from_iterable(Run(records, engine, hooks))
