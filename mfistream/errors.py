"""Every error that mfistream raises on purpose. Each message names the place, the cause and the remedy."""

import re
from typing import Any

_OPTION_OF = {"containing": "with", "if_": "if"}
# What is in quotes, or runs on into a file's name, is the user's own text.
_QUOTED_OR_SETTING = re.compile(r"(?<!\w)'[^']*'(?!\w)|(?<![\w/])`([a-z_]+)`(?![./]?\w)")


class MfistreamError(Exception):
    """The base of all of mfistream's errors."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Python would call the constructor with the finished message, which is not what every subclass takes.
        return type(self).__new__, (type(self), *self.args), vars(self)


class SettingError(MfistreamError, ValueError):
    """An argument is out of range, or does not go with another."""


class InputError(MfistreamError):
    """Input cannot be read. If a `line` is given, those before it have been read, and a later run can start at it."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class MisreadError(InputError):
    """The input is probably not what the settings say, so passing over one line would not help."""


class BadLineError(InputError):
    """One line is at fault."""

    def __init__(self, source: str, line: int, cause: str) -> None:
        super().__init__(f"{source}, line {line}: {cause}; mend the line, or pass over it with --on-error skip", line)


class OutputError(MfistreamError):
    """A report cannot be written."""


class StateError(MfistreamError):
    """A saved window cannot be used or written."""


class TooManyResultsError(MfistreamError):
    """A report would hold more itemsets or rules than its limit."""

    def __init__(self, limit: int, what: str = "itemsets") -> None:
        super().__init__(f"more than {limit:,} {what}")


def in_option_words(message: str) -> str:
    """The library names a setting `like_this`; the command's user knows it as --like-this."""

    def as_option(found: re.Match[str]) -> str:
        return "--" + _OPTION_OF.get(found[1], found[1]).replace("_", "-") if found[1] else found[0]

    return _QUOTED_OR_SETTING.sub(as_option, message)
