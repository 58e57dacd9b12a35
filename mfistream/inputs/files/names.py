"""How rotators name the older files of a log."""

import os
import re
from collections import defaultdict

from mfistream.compression import split_compression

_BACKUPS = ("~", ".bak", ".orig", ".swp")
_CALENDAR = "Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_STAMP = r"[._-]\d[\d._T:-]*"
_AFTER_THE_NAME = re.compile(rf"{_STAMP}(\.log)?|[._-]old|\.tmp")
# `app.1.log` and `app-20240501.log`, but not `app-1.log`, which is as often another program's log.
_BEFORE_THE_EXTENSION = re.compile(rf"\.\d{{1,5}}|(?=(\D?\d){{6}}){_STAMP}")


def _plain_name(path: str) -> str:
    return split_compression(os.path.basename(path))[0]


def is_kin(log: str, path: str) -> bool:
    """Whether a file of this name may hold what the log once did.

    >>> [is_kin("app.log", name) for name in ("app.log.gz", "app-1.log", "app.log.bak", "apple.log")]
    [True, True, False, False]
    """
    name, other = os.path.basename(log), _plain_name(path)
    stem, extension = os.path.splitext(name)
    if other.startswith(name):
        return not other.endswith(_BACKUPS)
    return other.startswith(stem) and bool(re.fullmatch(_STAMP, other.removeprefix(stem).removesuffix(extension)))


def is_rotation(log: str, path: str) -> bool:
    """Whether the name alone says that this is an older file of the log.

    >>> [is_rotation("app.log", name) for name in ("app.log.2.gz", "app.1.log", "app-2024-05-01.log", "app-1.log")]
    [True, True, True, False]
    """
    name, other = os.path.basename(log), _plain_name(path)
    stem, extension = os.path.splitext(name)
    if other.startswith(name) and _AFTER_THE_NAME.fullmatch(other, len(name)):
        return True
    is_within = other.startswith(stem) and other.endswith(extension)
    return is_within and bool(_BEFORE_THE_EXTENSION.fullmatch(other[len(stem) : len(other) - len(extension)]))


def original_of(path: str) -> str | None:
    """The file that this one is named as an editor's backup of."""
    return next((path.removesuffix(ending) for ending in _BACKUPS if path.endswith(ending)), None)


def scheme_of(path: str) -> str:
    """What the files of one rotator have in common: the name without its numbers, days and months."""
    return re.sub(rf"\d+|(?<![A-Za-z])({_CALENDAR})(?![a-z])", "#", _plain_name(path))


def numbers_in(path: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", _plain_name(path))))


def counter_of(log: str, path: str) -> int | None:
    """The number of `log.3` or `app-3.log`; None for a dated name."""
    added = re.findall(r"\d+", _plain_name(path))[len(numbers_in(os.path.splitext(log)[0])) :]
    return int(added[0]) if len(added) == 1 and len(added[0]) <= 5 else None


def logs_among(named: list[str]) -> dict[str, list[str]]:
    """The paths that are logs, each with those that are its rotations. A log in the same folder has first claim."""
    logs: dict[str, list[str]] = {path: [] for path in named}
    by_name = defaultdict(list)
    for path in logs:
        by_name[os.path.basename(path)].append(path)
    for path in sorted(logs, key=lambda path: -len(os.path.basename(path))):
        folder, name = os.path.split(path)
        stems = [name[:cut] for cut, character in enumerate(name) if character in "._-"]
        names = dict.fromkeys([*stems, *(stem + os.path.splitext(_plain_name(name))[1] for stem in stems)])
        owners = [log for each in names for log in by_name.get(each, ()) if log in logs and is_rotation(log, path)]
        beside = [log for log in owners if os.path.dirname(log) == folder]
        if beside or len(owners) == 1:
            logs[(beside or owners)[0]] += [path, *logs.pop(path)]
    return logs
