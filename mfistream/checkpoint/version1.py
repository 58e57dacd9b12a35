"""What a state of format version 1 says of its run, in today's terms. The sections are the same."""

from __future__ import annotations

from typing import Any


def upgraded_run(run: dict[str, Any]) -> dict[str, Any]:
    feed = run["feed"]
    # No home counts as watched: version 1 did not know every name that rotators give, so it passed over some files.
    files = {"cursors": list(map(_cursor, feed["places"])), "homes": {log: [] for log in feed["logs"]}}
    kept = {key: feed[key] for key in ("open", "times", "groups")}
    return {**run, "input": {**run["input"], "fill_down": []}, "feed": files | kept}


def _cursor(place: dict[str, Any]) -> dict[str, Any]:
    return {
        **{key: place[key] for key in ("path", "log", "ignored", "marks")},
        "signature": place["read_through"] or [place["inode"], 0, 0],
        "read_through": place["read_through"] is not None,
        "lost": False,
        "length": place["lines"]["offset"],
        "samples": ["", ""],
        "reading": {key: place[key] for key in ("format", "lines", "reader")},
    }
