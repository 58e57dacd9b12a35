"""Format version 1, frozen: one header and sections by position. This gives it in today's terms."""

import json
import struct
import zlib
from itertools import accumulate, islice, pairwise
from typing import Any

from mfistream.checkpoint.patches import Tree
from mfistream.checkpoint.sections import COUNTS

_PREFACE = struct.Struct("<16sIQ")
_NO_TIME = -(2**62)


def read(content: memoryview) -> tuple[Tree, dict[str, memoryview]]:
    if zlib.crc32(content[:-4]) != int.from_bytes(content[-4:], "little"):
        raise ValueError("the checksum is wrong")
    header_end = _PREFACE.size + _PREFACE.unpack_from(content)[2]
    header = json.loads(bytes(content[_PREFACE.size : header_end]))
    parts = iter([content[start:stop] for start, stop in pairwise(accumulate(header["sections"], initial=header_end))])
    sections = {}
    for name, counts in zip(("rows/0/items", "baseline/"), header["counts"], strict=False):
        four = list(islice(parts, 4))
        sections[name] = memoryview(b"".join([COUNTS.pack(*counts, *map(len, four)), *four]))
    sections.update(zip(["rows/0/times"], parts, strict=False))
    window = header["window"] | {"held": header["counts"][0][1]}
    if window["kind"] == "time":
        window["watermark"] = {"now": window["now"], "lateness": window["lateness"], "by_arrival": False}
    return {"window": window, "run": header["run"] and _run(header["run"], window)}, sections


def _run(run: Tree, window: Tree) -> Tree:
    stream, feed = run["stream"], run["feed"]
    newest = _NO_TIME if stream["newest_time"] is None else stream["newest_time"]
    watermark = window.get("watermark", {"now": newest, "lateness": 0}) | {"by_arrival": stream["by_arrival"]}
    lanes = {"": [stream["number"], stream["reported"], None]}
    files = {
        "cursors": {str(number): _cursor(place) for number, place in enumerate(feed["places"])},
        # No home counts as watched: version 1 did not know every name that rotators give, so it passed over some files.
        "homes": {log: [] for log in feed["logs"]},
    }
    times = feed["times"] and feed["times"] | {"dates": {"day_first": feed["times"]["day_first"], "years": None}}
    groups = feed["groups"] and feed["groups"] | {"watermark": _NO_TIME, "positions": {"": feed["groups"]["position"]}}
    shaper: dict[str, Any] = {"times": times, "groups": groups, "filter": None, "is_headless": False}
    return {
        "input": run["input"] | {"fill_down": [], "by": []},
        "engine": {
            "watermark": watermark,
            "schedule": stream["schedule"],
            "lanes": lanes,
            "retired": {},
            "given": stream["number"],
        },
        "feed": {"files": files, "shaper": shaper, "open": feed["open"]},
        "output": {},
    }


def _cursor(place: Tree) -> Tree:
    return {
        **{key: place[key] for key in ("path", "log", "ignored", "marks")},
        "signature": place["read_through"] or [place["inode"], 0, 0],
        "read_through": place["read_through"] is not None,
        "lost": False,
        "length": place["lines"]["offset"],
        "samples": ["", ""],
        "reading": {key: place[key] for key in ("format", "lines", "reader")},
    }
