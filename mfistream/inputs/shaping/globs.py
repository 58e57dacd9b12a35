"""The globs of `~` in a condition."""

import re
from fnmatch import translate

from mfistream.errors import SettingError

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_ALTERNATIVES = 10_000


def expression_of(glob: str) -> re.Pattern[str]:
    """As a shell reads it, with braces for alternatives.

    >>> [bool(expression_of("{France, Sp*}").match(country)) for country in ("France", "Spain", "Frances")]
    [True, True, False]
    """
    pending, alternatives = [glob], []
    while pending:
        text = pending.pop()
        if braces := _BRACES.search(text):
            pending += [text[: braces.start()] + each.strip() + text[braces.end() :] for each in braces[1].split(",")]
        else:
            alternatives.append(translate(text))
        if len(pending) + len(alternatives) > _MOST_ALTERNATIVES:
            raise SettingError(f"a glob may have {_MOST_ALTERNATIVES:,} alternatives at most")
    return re.compile("|".join(alternatives))
