"""What a run says on stderr. This one draws nothing, so it suits logs, pipes and cron."""

import shlex
import time

from mfistream import kernels
from mfistream.cli.messages import say
from mfistream.engine.engine import Engine
from mfistream.errors import in_option_words
from mfistream.inputs.feed import Feed
from mfistream.mining.explaining.query import ExplainQuery
from mfistream.model.keys import described
from mfistream.outputs.destinations import Destination
from mfistream.results.base import AnyReport, Reports
from mfistream.results.packed_changes import rows_in
lazy from mfistream.analyses.withholding import withheld_notice
lazy from mfistream.cli.memory import peak_memory


class Display:
    feed: Feed
    engine: Engine

    def __init__(self, quiet: bool, stats: bool) -> None:
        self._quiet, self._stats = quiet, stats
        self._has_results = self._has_small_keys = self._has_echo = False
        self.started = time.monotonic()
        self.reports = self._rows = self.withheld = self._total_at_start = 0

    def watch(self, feed: Feed, engine: Engine) -> None:
        self.feed, self.engine, self._total_at_start = feed, engine, engine.window.total

    @property
    def transactions(self) -> int:
        return self.engine.window.total - self._total_at_start

    def advise(self, message: str) -> None:
        if not self._quiet:
            self.warn(message)

    def warn(self, message: str) -> None:
        """Something is missing from the results, which even `--quiet` does not hide."""
        say(in_option_words(message))

    def update(self) -> None:
        """More has been read."""

    def deliver(self, reports: Reports, destination: Destination) -> None:
        self.write(reports, destination)
        self.reports += len(reports)
        self._has_results |= reports[-1].records.size > 0
        if self._stats:
            self._rows += rows_in(reports)
        if reports[-1].withheld:
            self.withheld += 1
            if self.withheld == 1:
                self.warn(withheld_notice(reports[-1], self.engine.query))
        elif isinstance(self.engine.query, ExplainQuery):
            self._advise_on_echoes(reports[-1], self.engine.query)
        elif reports[-1].key:
            self._advise_on_small_keys(reports[-1])

    def write(self, reports: Reports, destination: Destination) -> None:
        destination.deliver(reports)

    def deliver_held(self, destination: Destination) -> None:
        """Input has ended."""

    def sum_up(self) -> None:
        self.close()
        query = self.engine.query
        for name in (*query.required_names, *(query.rules.consequent_names if query.rules else ())):
            if not self._has_results and len(self.engine.window) and not self.engine.window.count(name.decode()):
                self.advise(f"no transaction in the window holds {name.decode()!r}")
        if query.rules and not self._has_results and (query.rules.if_ or query.rules.then):
            names = [str(item).encode() for item in self.engine.window.items()]
            for option, globs in (("if_", query.rules.antecedents), ("then", query.rules.consequents)):
                if names and not any(map(globs.matches, names)):
                    self.advise(f"no item in the window matches `{option}`; letter case counts, unless `ignore_case`")
        if late := self.engine.window.late:
            self.warn(f"late={late}: so many came after a report that they belonged in; --lateness makes reports wait")
        if self.withheld > 1:
            self.warn(f"{self.withheld:,} reports were withheld")
        if self._stats:
            say(self._statistics())

    def close(self) -> None:
        pass

    def restore_terminal(self) -> None:
        """The process is about to exit at once."""

    def _advise_on_small_keys(self, report: AnyReport) -> None:
        query = self.engine.query
        if (
            report.min_count == 1
            and report.window.size
            and query.support
            and not (query.min_count or self._has_small_keys)
        ):
            self._has_small_keys = True
            self.advise(
                f"the window{_of(report)} has only {_count(report.window.size, 'transaction')}, so all in it is "
                "frequent; add `min_count` beside `support`, and the higher count applies"
            )

    def _advise_on_echoes(self, report: AnyReport, query: ExplainQuery) -> None:
        """A log's `level=error` explains its errors perfectly, and hides their cause."""
        for row in report.leading(len(report)) if query.when and not (query.against or self._has_echo) else ():
            column, equals, _ = str(row["items"][0]).partition("=") if len(row["items"]) == 1 else ("", "", "")
            others = row["baseline_count"]
            if equals and row["count"] and (not others or (row["share"] >= 0.9 and row["count"] >= 4 * others)):
                self._has_echo = True
                self.advise(
                    f"{row['items'][0]} nearly always goes with `when`; if it only restates that, "
                    f"add `exclude` {shlex.quote(f'{column}=*')} to see what lies behind it"
                )
                return

    def _statistics(self) -> str:
        seconds = time.monotonic() - self.started
        rows = self.engine.analysis.noun
        return (
            f"{_count(self.transactions, 'transaction')} in {seconds:.2f} s "
            f"({self.transactions / seconds:,.0f} a second), "
            f"{len(self.engine.window):,} in the window; {_count(self.reports, 'report')}, {_count(self._rows, rows)}; "
            f"peak memory {peak_memory() / 1e6:.0f} MB; {kernels.BUILD} build"
        )


def _of(report: AnyReport) -> str:
    return f" of {described(report.key)}" if report.key else ""


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
