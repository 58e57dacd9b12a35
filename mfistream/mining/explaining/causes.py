"""From candidates to a few causes: take one window apart into pieces, widen them, and keep those that matter.

Evidence is half of the G statistic. docs/algorithms.md gives the reasons for each step.
"""

import math
from collections.abc import Iterable, Mapping

from mfistream.kernels.analyses.contrast import STARK_RATIO, Contrast, Scales
from mfistream.mining.explaining.comparison import EVERYTHING, NOTHING_ASIDE, Aside, Comparison, Pattern
from mfistream.mining.explaining.rounds import Find, Round, Rounds

_FEWEST_PIECES = 10
_TO_BE_SIGNIFICANT = 1 + math.log(100)  # 1%. The weights of all patterns add up to e at most
_TO_ALERT = _TO_BE_SIGNIFICANT + math.log(1000)  # 1% in a thousand reports
_TO_STAND = 3.3  # 0.5%, for one pattern that is known in advance
_FAVOUR = 2  # a standing pattern's score counts so many times
_AMPLE_COUNT, _AMPLE_EVIDENCE = 50, 100  # with both, an alert never waits
_PERHAPS, _SURELY = 0.7, 7  # the evidence that an item adds; between these it is in doubt
_FAIR_SHARE = 0.25
_TO_WIDEN = math.log(1000)
_SHARE_OF_THE_WAY = 0.4  # from the normal rate to a piece's, in logarithms
_TO_BE_ABNORMAL, _ABNORMAL_RATIO = 2.7, 1.5  # 1%


class Inquiry:
    """Into one window. With `standing` it is slower to add a pattern or to drop one.

    That has the last report's patterns, each with the rate of matches that it surely had when it appeared.
    It `may_wait` for a clearer name if later windows will overlap this one.
    """

    def __init__(
        self,
        comparison: Comparison,
        rounds: Rounds,
        window: int,
        standing: Mapping[Pattern, float] | None = None,
        may_wait: bool = False,
    ) -> None:
        self._comparison, self._rounds, self._window, self._query = comparison, rounds, window, comparison.query
        self._standing, self._may_wait = standing or {}, may_wait
        self._waiting: set[Pattern] = set()
        self._evidence = _TO_BE_SIGNIFICANT if standing is None else _TO_ALERT

    def causes(self) -> list[Pattern]:
        pieces = self._widened(self._pieces())
        causes: list[Pattern] = []
        for place, piece in enumerate(pieces):
            is_a_repeat = any(_is_within(cause, piece.pattern) for cause in causes)
            if piece.pattern in self._standing or (not is_a_repeat and self._matters(piece, pieces[:place])):
                causes.append(piece.pattern)
        return causes[: self._query.top]

    def _weigh(self, pattern: Pattern, aside: Iterable[Find] = ()) -> Scales:
        return self._comparison.weigh(pattern, _items_of(aside), self._window)

    def _round(self, aside: Iterable[Find]) -> Round:
        return self._rounds.of(_items_of(aside), self._window)

    def _pieces(self) -> list[Find]:
        """Take the strongest pattern, set its transactions aside, and so on while anything is significant."""
        pieces: list[Find] = []
        while len(pieces) < max(_FEWEST_PIECES, self._query.top or 0):
            strongest = self._round(pieces).strongest(self._window, self._evidence)
            finds = [self._narrowed(find, pieces) for find in strongest]
            finds += filter(None, (self._still_standing(pattern, pieces) for pattern in self._standing))
            if not finds:
                break
            best = max(finds, key=lambda find: find.score)
            if self._may_wait and best.pattern not in self._standing and self._is_premature(best, pieces):
                self._waiting.add(best.pattern)
            pieces.append(best)
        return pieces

    def _narrowed(self, find: Find, aside: list[Find]) -> Find:
        """All that is wrong with a pattern may be one part that covers too little to be taken, or two faults."""
        pattern, evidence = find.pattern, _TO_BE_SIGNIFICANT - find.cost  # only the further items have to pay
        if not (part := self._strongest_within(pattern, aside, evidence)):
            return find
        if self._is_abnormal(pattern, [*aside, part]):
            second = self._strongest_within(pattern, [*aside, part], evidence)
            if not (second and self._are_two_faults(pattern, aside, part, second)):
                return find
        return part._replace(score=find.score, origin=pattern if self._query.admits_the_stark else None)

    def _strongest_within(self, pattern: Pattern, aside: list[Find], evidence: float) -> Find | None:
        return self._round(aside).strongest_within(pattern, self._window, evidence)

    def _are_two_faults(self, pattern: Pattern, aside: list[Find], one: Find, other: Find) -> bool:
        """Whether two parts of a pattern leave a fair share of it, and that is normal."""
        whole, rest = (self._held(pattern, each) for each in (aside, [*aside, one, other]))
        return rest >= _FAIR_SHARE * whole and not self._is_abnormal(pattern, [*aside, one, other])

    def _held(self, pattern: Pattern, aside: list[Find]) -> int:
        """Where shares are compared, it is the other window that shows a pattern's normal size."""
        tally = self._comparison.tally(pattern, _items_of(aside), self._window)
        return tally.held if self._query.marks else tally.other_held

    def _is_premature(self, find: Find, aside: list[Find]) -> bool:
        """Whether a fault has only just begun, and its few transactions leave an item in doubt."""
        items, fell = pattern = find.pattern
        own, (_, start, stop) = self._weigh(pattern, aside), self._comparison.windows[self._window]
        hits = self._comparison.holding(items, _items_of(aside))[0]
        is_young = 2 * hits.count(1, stop - (stop - start) // 4, stop) >= own.hits
        if fell or not is_young or (own.hits >= _AMPLE_COUNT and own.evidence() >= _AMPLE_EVIDENCE):
            return False
        if self._strongest_within(pattern, aside, _TO_BE_SIGNIFICANT - find.cost):
            return True
        if any(own.score() - self._weigh(Pattern(items - {item}), aside).score() < _SURELY for item in items):
            return True
        longer = self._round(aside).best_extension(pattern, self._window) if items else None
        return longer is not None and self._weigh(longer.pattern, aside).score() > own.score() + _PERHAPS

    def _still_standing(self, pattern: Pattern, aside: list[Find]) -> Find | None:
        scales = self._weigh(pattern, aside)
        stands_out = scales.evidence() >= _TO_STAND and scales.ratio() >= math.sqrt(self._query.least_ratio)
        # Its baseline may have gone, or have caught the fault too. That is no all-clear.
        is_as_bad = self._query.marks and scales.hits >= max(
            self._query.threshold(0), self._standing[pattern] * scales.trials
        )
        if not (stands_out or is_as_bad):
            return None
        if self._comparison.contrast != Contrast.RATE_OVER_TIME:
            return Find(pattern, _FAVOUR * scales.score(), 0)
        against_the_rest = self._comparison.weigh(pattern, _items_of(aside), self._window, Contrast.WITH_THE_REST)
        return Find(pattern, _FAVOUR * max(scales.score(), against_the_rest.score()), 0)

    def _widened(self, pieces: list[Find]) -> list[Find]:
        """A fault hits some transactions harder than others, so its strongest piece is often just a part of it."""
        place = 0
        while place < len(pieces):
            piece = pieces[place]
            if wider := self._wider_than(piece, pieces):
                place = next(at for at, other in enumerate(pieces) if _is_within(other.pattern, wider))
                later = [other for other in pieces[place:] if not _is_within(other.pattern, wider)]
                pieces = [*pieces[:place], piece._replace(pattern=wider, origin=None), *later]
            else:
                place += 1
        return pieces

    def _wider_than(self, piece: Find, pieces: list[Find]) -> Pattern | None:
        """The piece less one item, if the transactions that this adds are more like the piece than like the rest."""
        items, fell = piece.pattern
        options = []
        for wider in (Pattern(items - {item}, fell) for item in sorted(items)):
            if not self._may_widen(piece.pattern, wider, pieces):
                continue
            apart = [other for other in pieces if not _is_within(other.pattern, wider)]
            own, added = self._weigh(piece.pattern, apart), self._weigh(wider, [*apart, piece])
            if added.evidence() < _TO_WIDEN or added.ratio() < self._query.least_ratio:
                continue
            # The piece's ratio to the normal rate is `above` times that of what would be added.
            above = self._rate(own) / self._rate(added)
            if added.ratio() ** (1 - _SHARE_OF_THE_WAY) < above**_SHARE_OF_THE_WAY:
                continue
            others = [other for other in pieces if other not in (*apart, piece) and other.pattern != wider]
            if not others or self._is_abnormal(wider, [*apart, piece, others[0]]):  # or they are two faults
                options.append((added.evidence(), wider))
        return max(options, key=lambda option: option[0])[1] if options else None

    def _may_widen(self, pattern: Pattern, wider: Pattern, pieces: list[Find]) -> bool:
        if wider in self._standing or not (wider.items or self._comparison.contrast == Contrast.RATE_OVER_TIME):
            return False
        is_significant = any(piece.pattern == wider for piece in pieces)
        return is_significant or not any(_is_within(standing, wider) for standing in self._standing)

    def _rate(self, scales: Scales) -> float:
        """Shares depend on a pattern's size, so there it is the ratio, with one added to a count of 0."""
        if self._comparison.contrast == Contrast.SHARE_OVER_TIME:
            return float(scales.hits / max(1, scales.other_hits))
        return float(scales.hits / max(1, scales.trials))

    def _is_abnormal(self, pattern: Pattern, aside: list[Find]) -> bool:
        scales = self._weigh(pattern, aside)
        return bool(scales.evidence() >= _TO_BE_ABNORMAL and scales.ratio() >= _ABNORMAL_RATIO)

    def _matters(self, piece: Find, earlier: list[Find]) -> bool:
        if piece.pattern in self._waiting or self._weigh(piece.pattern).ratio() < self._query.least_ratio:
            return False
        if self._comparison.contrast == Contrast.RATE_OVER_TIME and self._is_merely_new(piece.pattern):
            return False
        own, group = self._weigh(piece.pattern, earlier), self._weigh(Pattern(EVERYTHING, piece.pattern.fell)).hits
        is_stark = own.ratio() >= STARK_RATIO and own.evidence() >= self._evidence + _TO_BE_SIGNIFICANT + 2 * piece.cost
        covered = self._weigh(piece.origin, earlier).hits if piece.origin else own.hits
        return bool(covered >= (self._query.threshold if is_stark else self._query.broad)(int(group)))

    def _is_merely_new(self, pattern: Pattern) -> bool:
        """Whether these items had not met before, and some of them were doing about as badly then."""
        own = self._comparison.tally(pattern, NOTHING_ASIDE, self._window)
        fewer = (Pattern(pattern.items - {item}) for item in pattern.items)
        return not own.other_held and any(
            wider.other_group * self._query.least_ratio * own.held > own.group * wider.other_held
            for wider in (self._comparison.tally(each, NOTHING_ASIDE, self._window) for each in fewer)
        )


def _items_of(pieces: Iterable[Find]) -> Aside:
    return frozenset(piece.pattern.items for piece in pieces)


def _is_within(pattern: Pattern, wider: Pattern) -> bool:
    return pattern.fell == wider.fell and pattern.items >= wider.items
