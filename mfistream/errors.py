"""Every error that mfistream raises on purpose. Each message names the place, the cause and the remedy."""


class MfistreamError(Exception):
    """The base of all of mfistream's errors."""


class SettingError(MfistreamError, ValueError):
    """An argument is out of range, or does not go with another."""


class InputError(MfistreamError):
    """Input cannot be read."""


class MisreadError(InputError):
    """The input is probably not what the settings say, so passing over one line would not help."""


class BadLineError(InputError):
    """One line is at fault; the lines before it have been read."""

    def __init__(self, source: str, line: int, cause: str) -> None:
        super().__init__(f"{source}, line {line}: {cause}; mend the line, or pass over it with --on-error skip")
        self.line = line


class OutputError(MfistreamError):
    """A report cannot be written."""


class StateError(MfistreamError):
    """A saved window cannot be used or written."""


class TooManyResultsError(MfistreamError):
    """A report would hold more itemsets or rules than its limit."""

    def __init__(self, limit: int, what: str = "itemsets") -> None:
        super().__init__(f"more than {limit:,} {what}")
