"""Reading ahead, to settle what the record in hand leaves open."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from mfistream.errors import InputError
from mfistream.inputs.files.sources import Chunks
from mfistream.inputs.formats.base import BadLines
from mfistream.inputs.reading import Reading
from mfistream.inputs.shaping.questions import Question
from mfistream.inputs.shaping.shaper import Shaper

SECONDS_ON_A_PIPE = 1.0
_BYTES_FROM_A_PIPE = 8 << 20

type Later = Callable[[Shaper, BadLines], Iterator[tuple[Reading, Chunks]]]


def scout(question: Question, shaper: Shaper, reading: Reading, ahead: Chunks, later: Later) -> Iterator[None]:
    """Read on with copies of the shaper and the reader, through the `later` inputs too, until the question is settled.

    This yields after each chunk, as it may take as long as reading does.
    """
    copy, bad_lines = shaper.scout(), BadLines(skip=True, is_scouting=True)

    def inputs() -> Iterator[tuple[Reading, Chunks]]:
        yield reading.fork(copy, bad_lines), ahead
        yield from later(copy, bad_lines)

    question.was_asked = question.is_being_scouted = True
    with suppress(InputError):  # the real reading will come to it
        for scouted, chunks in inputs():
            list(scouted.push(b""))
            while not question.is_settled and (chunk := next(chunks, None)):
                list(scouted.push(chunk))
                yield
            if question.is_settled:
                break
            list(scouted.push(b"", last=True))
    question.is_being_scouted = False


def at_hand(chunks: Chunks, taken: list[bytes]) -> Chunks:
    """As much of a pipe as comes soon and can be held. It cannot be read twice, so it is kept in `taken`."""
    deadline = time.monotonic() + SECONDS_ON_A_PIPE
    for chunk in chunks:
        if chunk:
            taken.append(chunk)
            yield chunk
        if time.monotonic() > deadline or sum(map(len, taken)) > _BYTES_FROM_A_PIPE:
            return
