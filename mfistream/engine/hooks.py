"""Where a run meets its surroundings. The command hangs signals, the terminal, memory and its output on these."""

import warnings

lazy from mfistream.engine.engine import Engine
lazy from mfistream.inputs.feed import Feed


class Hooks:
    """As they stand: a run that goes on to the end of its input, and gives its notices as warnings."""

    samples_the_window = False  # between reports, so transactions cannot be held back for merging
    repeats_reports = True  # a window that the last run ended on is reported again
    keeps_numbers = False  # a key that comes back goes on from its last number, at the cost of remembering that
    most_threads: int | None = None

    def start(self, engine: Engine, feed: Feed) -> None:
        """Any state has been restored, and nothing has been read."""

    def update(self) -> None:
        """More has been read, or input is idle."""

    def advise(self, message: str) -> None:
        self.warn(message)

    def warn(self, message: str) -> None:
        """Something is missing from the results."""
        warnings.warn(message, stacklevel=2)

    def should_stop(self) -> bool:
        """If so, the run gives a final report and saves."""
        return False

    def wants_report(self) -> bool:
        return False

    def before_final(self) -> None:
        """The work that was under way at the end of input, or at a stop, is over."""

    def end(self) -> None:
        """All reports have been taken. Only notices follow."""

    def memory_used(self) -> float:
        """The share of the memory budget, which an adaptive window goes by."""
        return 0.0

    def leaves_room_for(self, footprint: int) -> bool:
        return True

    def before_save(self) -> dict[str, str]:
        """Make the reports delivered so far durable. What is returned is saved too, and given to `restore`."""
        return {}

    def after_save(self) -> None:
        pass

    def restore(self, saved: dict[str, str]) -> None:
        pass
