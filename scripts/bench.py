"""`make bench`, or `make bench ROWS='headline changes'`: prints every figure, with its target."""

import gc
import sys

from scripts.benchmarks import calls, combinations, explaining, formats, forms, frames, keys, sliding, spark, streams
from scripts.benchmarks.datasets import AbsentError
from scripts.benchmarks.measure import HEADER

SECTIONS = {
    "The headline": [sliding.headline, sliding.floor],
    "Changes": [sliding.changes, forms.live],
    "Dense data": [sliding.dense],
    "Other forms of the same work": [forms.other_forms, forms.sliding_rules, sliding.writers],
    "Other shapes of work": [sliding.untuned, sliding.shapes, sliding.time_units],
    "Reading, growing and resuming": [streams.reading, streams.growth, streams.cron],
    "Formats": [formats.baskets, formats.parquet, formats.logs],
    "Explanations and rules": [explaining.explain, explaining.narrowed_rules, explaining.incidents],
    "Keys": [keys.keys],
    "Each feature against its plain form": [combinations.combinations, combinations.writers_and_reports],
    "The library": [calls.one_window, calls.other_libraries, calls.rules, calls.top, calls.adding, calls.scheduled],
    "Frames": [frames.long_frames, frames.to_arrow, frames.other_frames],
    "Spark": [spark.daily_windows, spark.spark_cores],
}


def main(wanted: list[str]) -> None:
    known = [benchmark.__name__ for benchmarks in SECTIONS.values() for benchmark in benchmarks]
    if set(wanted) - set(known):
        sys.exit(f"the benchmarks are: {' '.join(known)}")
    gc.disable()  # or a collection that walks the loaded data would be charged to whichever call set it off
    for title, benchmarks in SECTIONS.items():
        if chosen := [benchmark for benchmark in benchmarks if benchmark.__name__ in (wanted or known)]:
            print(f"\n## {title}\n\n{HEADER}")
        for benchmark in chosen:
            try:
                for row in benchmark():
                    print(row, flush=True)
            except AbsentError as error:
                print(f"skipped {benchmark.__name__}: {error}", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:])
