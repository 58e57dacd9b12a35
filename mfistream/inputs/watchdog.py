"""How a stop reaches work that never looks for one."""


class StuckError(Exception):
    """A signal handler raises this into a task that a stop has been waiting for."""


class Watchdog:
    """`task` is set while such work is under way, to another object each time."""

    task: object = None
