"""Saved windows. docs/unattended.md gives the format; loading one runs no code."""

from __future__ import annotations

import io
import json
import os
import struct
import zlib
from collections.abc import Iterator
from itertools import accumulate, islice, pairwise
from typing import Any, BinaryIO, NamedTuple

from mfistream.checkpoint.version1 import upgraded_run
from mfistream.errors import MfistreamError, StateError
from mfistream.files import replacing
from mfistream.kernels.buffers import zeros
from mfistream.kernels.windows.offsets import empty_rows, lengths_of, longest_span, to_offsets
from mfistream.kernels.windows.packing import are_sets, join_records, pack, split_records, unpack, width_for
from mfistream.mining.records import Records
from mfistream.model.batch import PADDING, Names, Transactions
from mfistream.windows.adaptive import AdaptiveWindow
from mfistream.windows.time import TimeWindow
from mfistream.windows.transaction import TransactionWindow
from mfistream.windows.window import SavedWindow, Window

VERSION = 2

_MAGIC = b"mfistream state\n"
_PREFACE = struct.Struct("<16sIQ")
_CHECKSUM = struct.Struct("<I")
_WINDOWS: dict[str, type[Window]] = {kind.kind: kind for kind in (TransactionWindow, TimeWindow, AdaptiveWindow)}

Section = bytes | memoryview


class State(NamedTuple):
    """A window and, if a run of the command saved it, where that `run` had got to."""

    window: SavedWindow
    run: dict[str, Any] | None = None
    baseline: Records | None = None
    version: int = VERSION

    def new_window(self) -> Window:
        description = self.window.description
        window = _WINDOWS[description["kind"]](**description["settings"])
        if isinstance(window, AdaptiveWindow):  # a run that resumes one brings its own controller
            window.controller.target = description.get("target", window.controller.target)
        window.resume(self.window)
        return window


def load(path: str | os.PathLike[str]) -> Any:
    """The window in a file written by `Window.save` or by `mfistream mine --state`."""
    return read_state(os.fspath(path)).new_window()


def save_window(window: Window, path: str | os.PathLike[str]) -> None:
    write_state(State(window.export()), os.fspath(path))


def window_to_bytes(window: Window) -> bytes:
    with io.BytesIO() as file:
        _write(State(window.export()), file)
        return file.getvalue()


def window_from_bytes(content: bytes) -> Window:
    return _parse(memoryview(content), "the pickle").new_window()


def write_state(state: State, path: str, *, exclusive: bool = False) -> None:
    try:
        with replacing(path, mode=0o600, durable=True, exclusive=exclusive) as file:  # it holds users' data
            _write(state, file)
    except OSError as error:
        raise StateError(f"{path}: cannot save the state ({error.strerror}); the last saved one is intact") from None


def read_state(path: str) -> State:
    try:
        with open(path, "rb") as file:
            if file.read(len(_MAGIC)) != _MAGIC:
                raise StateError(f"{path} is not an mfistream state file, and is left as it is; check the name")
            content = zeros("B", os.fstat(file.fileno()).st_size)
            file.seek(0)
            file.readinto(content)
    except OSError as error:
        raise StateError(f"{path}: {error.strerror}; check its name and permissions") from None
    return _parse(content, path)


def _write(state: State, file: BinaryIO) -> None:
    window = state.window
    sections = [*_sections(window.transactions)]
    header = {"window": window.description, "counts": [_counts(window.transactions)], "run": state.run}
    if state.baseline is not None:
        itemsets = Transactions(Names.of(state.baseline.names), *split_records(*state.baseline.flat()))
        sections += _sections(itemsets)
        header["counts"] = [_counts(window.transactions), _counts(itemsets)]
    sections += [extra.cast("B") for extra in window.extras]
    text = json.dumps({**header, "sections": list(map(len, sections))}).encode()
    checksum = 0
    for part in (_PREFACE.pack(_MAGIC, VERSION, len(text)), text, *sections):
        checksum = zlib.crc32(part, checksum)
        file.write(part)
    file.write(_CHECKSUM.pack(checksum))


def _counts(transactions: Transactions) -> list[int]:
    return [transactions.names.size, transactions.size, transactions.occurrences]


def _sections(transactions: Transactions) -> Iterator[Section]:
    names, ids, offsets = transactions
    yield names.text[: names.starts[-1]]
    yield pack(lengths_of(names.starts), 2)
    yield pack(lengths_of(offsets), width_for(longest_span(offsets)))
    yield pack(ids[offsets[0] : offsets[-1]], width_for(names.size))


def _parse(content: memoryview, name: str) -> State:
    damaged = StateError(f"{name} is damaged, and is left as it is; restore a copy, or remove it to start afresh")
    try:
        _, version, header_bytes = _PREFACE.unpack_from(content)
        body, checksum = content[: -_CHECKSUM.size], _CHECKSUM.unpack(content[-_CHECKSUM.size :])[0]
        if zlib.crc32(body) != checksum:
            raise damaged
        if not 1 <= version <= VERSION:
            raise StateError(f"{name} has format version {version}, which needs a newer mfistream; upgrade to read it")
        state = _decode(body[_PREFACE.size :], header_bytes)._replace(version=version)
        return state._replace(run=upgraded_run(state.run)) if version == 1 and state.run else state
    except StateError:
        raise
    except (struct.error, ValueError, LookupError, TypeError, OverflowError, RecursionError, MfistreamError):
        raise damaged from None


def _decode(body: memoryview, header_bytes: int) -> State:
    header = json.loads(bytes(body[:header_bytes]))
    bounds = accumulate(header["sections"], initial=header_bytes)
    sections = iter([body[start:stop] for start, stop in pairwise(bounds)])
    transactions, *others = [_transactions(*counts, *islice(sections, 4)) for counts in header["counts"]]
    extras = [memoryview(bytearray(section)).cast("q") for section in sections]
    description = header["window"]
    _WINDOWS[description["kind"]](**description["settings"])
    if description["kind"] == "time" and (
        sum(sizes := extras[0][2::3]) != transactions.size or min(sizes, default=1) < 1
    ):
        raise ValueError("the times do not match the transactions")
    baseline = None
    for itemsets in others:
        if empty_rows(itemsets.offsets):
            raise ValueError("an itemset is empty")
        baseline = Records(itemsets.names.each(), [join_records(itemsets.ids, itemsets.offsets)], itemsets.size)
    return State(SavedWindow(description, transactions, extras), header["run"], baseline)


def _transactions(names: int, size: int, occurrences: int, text: memoryview, *planes: memoryview) -> Transactions:
    for count, section in zip((names, size, occurrences), planes, strict=True):
        if len(section) not in (count, 2 * count, 4 * count):
            raise ValueError("a section has the wrong length")
    starts = unpack(planes[0], names, names + 1)
    offsets = unpack(planes[1], size, size + 1)
    # With room to spare, the next batches need no move to a new store.
    ids = unpack(planes[2], occurrences, occurrences + occurrences // 16 + 1)
    sound = to_offsets(starts, names, len(text)) and to_offsets(offsets, size, occurrences)
    if not (sound and are_sets(ids, offsets, names)) or empty_rows(starts):
        raise ValueError("the transactions do not add up")
    return Transactions(Names(bytes(text) + PADDING, starts), ids, offsets)
