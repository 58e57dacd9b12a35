"""What one record leaves open, and the records ahead may settle."""

from abc import ABC, abstractmethod

from mfistream.errors import InputError


class Question(ABC):
    """Gathers evidence from every record. A scout that reads ahead adds to the same evidence."""

    was_asked = False
    is_being_scouted = False

    @property
    @abstractmethod
    def is_settled(self) -> bool: ...

    def ask(self) -> None:
        """Stop reading for a look ahead, unless there has been one. The same record then comes again."""
        if not (self.was_asked or self.is_settled):
            raise DoubtError(self)


class DoubtError(InputError):
    def __init__(self, question: Question, line: int | None = None) -> None:
        super().__init__("the records ahead have to be looked at", line)
        self.question = question


class FirstRow(Question):
    """Whether a table's first row is data, and not a header."""

    is_data = has_seen_enough = False

    @property
    def is_settled(self) -> bool:
        return self.is_data or self.has_seen_enough
