"""What a run reads from: batches, and marks between them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from enum import Enum

from mfistream.model.batch import Batch


class Mark(Enum):
    """At either mark, all that has been taken from the input has been yielded or waits."""

    CHECKPOINT = "more input is at hand"
    IDLE = "no input is at hand"


class Events(ABC):
    at_checkpoint = True
    can_be_read_again = False

    @abstractmethod
    def __iter__(self) -> Iterator[Batch | Mark]: ...

    def release(self) -> Iterator[Batch]:
        """The transactions held back for merging, which a report now needs."""
        yield from ()

    def advice(self, has_given: bool) -> Iterator[str]:
        """What is worth saying at the end. `has_given` says whether any transaction has ever come."""
        yield from ()

    def skipped(self) -> str | None:
        return None
