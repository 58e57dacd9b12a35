"""Telling a file that was edited from one that was replaced."""

from collections.abc import Iterator

from mfistream.inputs.files.cursors import MARK_BYTES, PREAMBLE_LINES, Fingerprint, digest, is_distinctive
from mfistream.inputs.files.survey import File

_TELLING_LINES = 5
_DRIFT = 256  # how far from their old place lines are looked for that could recur by chance


def where_it_ends_now(known: Fingerprint, file: File) -> tuple[int, int] | None:
    """The offset and the line just after the last bytes read, if they are in the file exactly once."""
    last_lines = known.ending.splitlines(keepends=True)[1:]
    for kept in (last_lines[start:] for start in range(len(last_lines))):  # all but the last few may have been cut off
        if len(set(kept)) >= _TELLING_LINES and file.head.startswith(text := b"".join(kept)):
            return len(text), text.count(b"\n") + 1
    if not is_distinctive(known.ending):
        return None
    found = []
    for offset, line, text in _stretches(file, overlap=len(known.ending) - 1):
        if occurrences := text.count(known.ending):
            end = text.index(known.ending) + len(known.ending)
            found += [(offset + end, line + text.count(b"\n", 0, end))] * occurrences
    return found[0] if len(found) == 1 else None


def holds_part_of(known: Fingerprint, file: File, is_same_path: bool) -> bool:
    """Whether a run of the lines that were read is in the file. The first line is left out, as it may be a header."""
    begins_alike = file.stops_short_of(known) or (known.length > MARK_BYTES and digest(file.head) == known.head)
    if begins_alike and is_distinctive(b"".join(file.head.splitlines()[PREAMBLE_LINES:])):
        return True
    runs = [_halves(known.beginning)[1], *_halves(known.ending)]
    telling = list(filter(is_distinctive, runs))
    start = max(0, known.length - len(known.ending) - _DRIFT)
    nearby = file.read_at(start, known.length + _DRIFT - start).replace(b"\r", b"")
    if is_same_path and any(run and run in b"\n" + nearby for run in runs):
        return True
    texts = (text.replace(b"\r", b"") for _, _, text in _stretches(file, overlap=MARK_BYTES))
    return bool(telling) and any(run in text for text in texts for run in telling)


def _halves(sample: bytes) -> list[bytes]:
    """The sample's whole lines after the first, in two runs. One line over and over is no evidence."""
    lines = sample.replace(b"\r", b"").split(b"\n")[1:-1]
    halves = lines[: len(lines) // 2], lines[len(lines) // 2 :]
    return [b"\n".join([b"", *half, b""]) if len(half) == 1 or len(set(half)) > 1 else b"" for half in halves]


def _stretches(file: File, overlap: int) -> Iterator[tuple[int, int, bytes]]:
    """The file's content in overlapping parts, each with its offset and its first line's number."""
    offset, line, text = 0, 1, b""
    with file.opened() as source:
        for chunk in source.chunks():
            text += chunk or b""
            yield offset, line, text
            passed = max(0, len(text) - overlap)
            offset, line, text = offset + passed, line + text.count(b"\n", 0, passed), text[passed:]
