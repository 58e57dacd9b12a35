"""The lines of a log as dicts. Only the fields that are wanted become Python texts, and each value only once."""

from collections.abc import Callable
from typing import Any

import cython
from cython import Py_ssize_t as Index, bint, uchar as Byte, ulonglong as Word
from cython import cast, cclass, cfunc, declare, exceptval, final, inline
from cython.cimports.mfistream.kernels.windows.vocabulary import Vocabulary

from mfistream.errors import InputError
from mfistream.model.batch import PADDING

TAB = declare(cython.const[Byte], 9)
NEWLINE = declare(cython.const[Byte], 10)
SPACE = declare(cython.const[Byte], 32)
QUOTE = declare(cython.const[Byte], 34)
HASH = declare(cython.const[Byte], 35)
EQUALS = declare(cython.const[Byte], 61)
QUESTION_MARK = declare(cython.const[Byte], 63)
OPENING_BRACKET = declare(cython.const[Byte], 91)
BACKSLASH = declare(cython.const[Byte], 92)
CLOSING_BRACKET = declare(cython.const[Byte], 93)
MOST_POOLED = declare(cython.const[Index], 4000)  # more would leave the cache, and ids never come again

ACCESS_COLUMNS = ("client", "user", "time", "method", "path", "query", "status", "bytes", "referrer", "agent", "route")
NOT_ACCESS = 'it is not like client - user [time] "request" status bytes (--pattern reads other layouts)'


@final
@cclass
class Pool:
    """The values of one column, which has this `name` in a record.

    A text that is among the `specials` stands for what they say, None being no value. One that holds the `trigger`
    is given to `convert`.
    """

    name: str
    specials: dict
    trigger: str
    convert: Any
    vocabulary: Vocabulary
    values: list
    block: bytes | None

    def __init__(self, name: str, specials: dict[str, Any], trigger: str, convert: Callable[[str], Any]) -> None:
        self.name, self.specials, self.trigger, self.convert = name, specials, trigger, convert
        self.vocabulary, self.values = Vocabulary(), []
        self.block = None

    @cfunc
    def value(self, block: bytes, start: Index, stop: Index) -> object:
        if len(self.values) == MOST_POOLED:
            self.vocabulary, self.values, self.block = Vocabulary(MOST_POOLED, 32 * MOST_POOLED), [], None
        if block is not self.block:
            self.vocabulary.source = self.block = block
        known: Index = self.vocabulary.look_up(start, stop)
        if known >= 0:
            return self.values[known]
        text: str = block[start:stop].decode()
        value = self.specials[text] if text in self.specials else self.convert(text) if self.trigger in text else text
        self.vocabulary.intern(start, stop)
        self.values.append(value)
        return value


@cclass
class LogLines:
    """An iterator over a block's records, which goes on after an error. Call it for the latest line's number."""

    block: bytes
    text: cython.const[Byte][::1]
    at: Index
    end: Index
    line: Index

    def begin(self, block: bytes, first_line: Index) -> None:
        self.text = self.block = block + PADDING
        self.at, self.end, self.line = 0, len(block), first_line - 1

    def __call__(self) -> int:
        return self.line

    def __iter__(self) -> LogLines:
        return self

    def __next__(self) -> dict[str, Any]:
        while self.at < self.end:
            start: Index = self.at
            stop: Index = self.find(start, self.end, NEWLINE, NEWLINE)
            self.at, self.line = stop + 1, self.line + 1
            if self.past_blanks(start, stop) < stop and (record := self.parse(start, stop)) is not None:
                return record
        raise StopIteration

    @cfunc
    def parse(self, start: Index, stop: Index) -> dict | None:
        """None says that the line is no record."""
        raise NotImplementedError

    @final
    @cfunc
    @inline
    @exceptval(-1)
    def put(self, record: dict, pool: Pool | None, start: Index, stop: Index) -> Index:
        if pool is not None and start < stop and (value := pool.value(self.block, start, stop)) is not None:
            record[pool.name] = value
        return 0

    @final
    @cfunc
    @inline
    @exceptval(check=False)
    def find(self, at: Index, stop: Index, one: Byte, other: Byte) -> Index:
        """The first place of either byte, or else `stop`. Eight are passed over at a time where none is either.

        XOR turns each match into a byte of 0, and only subtracting 1 from a 0 sets a top bit that was not set before.
        """
        ones: Word = cast(Word, 0x0101010101010101)
        while at + 8 <= stop:
            word: Word = 0
            for lane in range(8):
                word |= cast(Word, self.text[at + lane]) << (8 * lane)
            first: Word = word ^ ones * one
            second: Word = word ^ ones * other
            if ((first - ones) & ~first | (second - ones) & ~second) & ones << 7:  # one of them has a byte of 0
                break
            at += 8
        while at < stop and self.text[at] != one and self.text[at] != other:
            at += 1
        return at

    @final
    @cfunc
    @inline
    @exceptval(check=False)
    def past_blanks(self, at: Index, stop: Index) -> Index:
        while at < stop and self.text[at] <= SPACE:
            at += 1
        return at

    @final
    @cfunc
    @exceptval(-1)
    def closing_quote(self, opening: Index, stop: Index, escape: Byte) -> Index:
        """The byte after an `escape` is passed over. If that is the quote itself, it takes two in a row."""
        at: Index = self.find(opening + 1, stop, QUOTE, escape)
        while at < stop and self.text[at] == escape and (escape != QUOTE or self.text[at + 1] == QUOTE):
            at = self.find(min(at + 2, stop), stop, QUOTE, escape)
        if at == stop:
            raise InputError("a quote opens here and does not close (is the line cut off?)")
        return at


@final
@cclass
class AccessLines(LogLines):
    """`pools` are by `ACCESS_COLUMNS`, with None for one that is not wanted. Further fields are passed over."""

    pools: list

    def __init__(self, pools: list[Pool | None]) -> None:
        self.pools = pools

    @cfunc
    def parse(self, start: Index, stop: Index) -> dict | None:
        record: dict = {}
        # A user's name may hold anything but a bare quote, so the time is found backwards from the request's.
        request: Index = self.find(start, stop, QUOTE, QUOTE)
        while request < stop and not (request > start + 2 and self.text[request - 2] == CLOSING_BRACKET):
            request = self.find(request + 1, stop, QUOTE, QUOTE)
        time: Index = request - 2
        while time > start and self.text[time] != OPENING_BRACKET:
            time -= 1
        if request == stop or time <= start:
            raise InputError(NOT_ACCESS)
        self.put_who(record, start, time - 1)
        self.put(record, self.pools[2], time + 1, request - 2)
        at: Index = self.closing_quote(request, stop, BACKSLASH)
        self.put_request(record, request + 1, at)
        for column in range(6, 8):
            start = self.past_blanks(at + 1, stop)
            at = self.find(start, stop, SPACE, TAB)
            if start >= at or not (48 <= self.text[start] <= 57 or self.text[start] == 45):  # a digit, or a dash
                raise InputError(NOT_ACCESS)
            self.put(record, self.pools[column], start, at)
        for column in range(8, 10):
            start = self.past_blanks(at, stop)
            if self.text[start] != QUOTE:
                break
            at = self.closing_quote(start, stop, BACKSLASH) + 1
            self.put(record, self.pools[column], start + 1, at - 1)
        return record

    @cfunc
    @exceptval(-1)
    def put_who(self, record: dict, start: Index, stop: Index) -> Index:
        """`client ident user`. If the second is no dash and a fourth follows, the first is a virtual host."""
        start = self.past_blanks(start, stop)
        first: Index = self.find(start, stop, SPACE, SPACE)
        second: Index = self.find(min(first + 1, stop), stop, SPACE, SPACE)
        third: Index = self.find(min(second + 1, stop), stop, SPACE, SPACE)
        if second == stop:
            raise InputError(NOT_ACCESS)
        if third < stop and second > first + 2:
            start, first, second = first + 1, second, third
        self.put(record, self.pools[0], start, first)
        return self.put(record, self.pools[1], second + 1, stop)

    @cfunc
    @exceptval(-1)
    def put_request(self, record: dict, start: Index, stop: Index) -> Index:
        """What a scanner or a broken client sent may be no request at all, and then has neither method nor path."""
        method: Index = start
        while method < stop and (65 <= self.text[method] <= 90 or (self.text[method] == 45 and method > start)):
            method += 1
        if method in (start, stop) or self.text[method] != SPACE:
            return 0
        protocol: Index = stop - 1
        while self.text[protocol] != SPACE:
            protocol -= 1
        if protocol > method and self.block.startswith(b"HTTP/", protocol + 1):
            stop = protocol
        query: Index = self.find(method + 1, stop, QUESTION_MARK, QUESTION_MARK)
        self.put(record, self.pools[3], start, method)
        self.put(record, self.pools[4], method + 1, query)
        self.put(record, self.pools[10], method + 1, query)
        return self.put(record, self.pools[5], query + 1, stop)


@final
@cclass
class PairLines(LogLines):
    """logfmt. The values of `keys` are each key's pool, or None if it is not wanted."""

    keys: Pool

    def __init__(self, keys: Pool) -> None:
        self.keys = keys

    @cfunc
    def parse(self, start: Index, stop: Index) -> dict | None:
        record: dict = {}
        has_pairs: bint = False
        while (start := self.past_blanks(start, stop)) < stop:
            at: Index = start
            while self.text[at] > SPACE and self.text[at] != EQUALS and self.text[at] != QUOTE:
                at += 1
            is_pair: bint = self.text[at] == EQUALS and at > start
            pool: Pool | None = None
            if is_pair or (self.text[at] <= SPACE and is_a_word(self.text, start, at)):
                pool = self.keys.value(self.block, start, at)
            start = at + is_pair
            if self.text[start] == QUOTE:
                at = self.closing_quote(start, stop, BACKSLASH) + 1
            else:
                at = self.find(start, stop, SPACE, TAB)
            if is_pair:
                self.put(record, pool, start, at)
            elif pool is not None:
                record[pool.name] = "true"
            start, has_pairs = at, has_pairs or is_pair
        if not has_pairs:
            raise InputError("it has no key=value")
        return record


@cfunc
@exceptval(check=False)
def is_a_word(text: cython.const[Byte][::1], start: Index, stop: Index) -> bint:
    """A key with no value is a flag, but the `2024-03-04` or `app[web]:` that a collector puts first is none."""
    for at in range(start, stop):
        if not (97 <= text[at] | 32 <= 122 or text[at] == 95 or (at > start and 45 <= text[at] <= 57)):
            return False
    return True


@final
@cclass
class ListedLines(LogLines):
    """W3C's and Zeek's. `directive` is given each line that starts with `#`, and sets `pools`, one for each field.

    A line that has a tab is split at tabs. Otherwise it is split at spaces, and a field may be in quotes.
    """

    pools = declare(list, visibility="public")
    directive: Any

    def __init__(self, directive: Callable[[str], None]) -> None:
        self.pools, self.directive = [], directive

    @cfunc
    def parse(self, start: Index, stop: Index) -> dict | None:
        if self.text[start] == HASH:
            self.directive(self.block[start:stop].decode())
            return None
        record: dict = {}
        has_tabs: bint = self.find(start, stop, TAB, TAB) < stop
        fields: Index = 0
        while start <= stop if has_tabs else (start := self.past_blanks(start, stop)) < stop:
            at: Index = start
            if not has_tabs and self.text[start] == QUOTE:
                at = self.closing_quote(start, stop, QUOTE)
            at = self.find(at, stop, TAB, TAB if has_tabs else SPACE)
            if fields < len(self.pools):
                self.put(record, self.pools[fields], start, at)
            start, fields = at + 1, fields + 1
        if fields != len(self.pools):
            named = f"#Fields names {len(self.pools)}" if self.pools else "no #Fields line has come before it"
            raise InputError(f"it has {fields} fields, but {named}")
        return record
