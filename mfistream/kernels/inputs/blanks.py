"""What is no part of a cell if it stands at either end."""

from cython import bint

CONTROLS = (
    "".join(map(chr, [*range(1, 9), *range(0x0E, 0x1C), *range(0x7F, 0x85), *range(0x86, 0xA0)])) + "\u200b\ufeff"
)
SPACES = "".join(map(chr, [*range(9, 14), *range(0x1C, 0x21), *range(0x2000, 0x200B)])) + (
    "\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000"
)
BLANKS = SPACES + CONTROLS


def trim(cell: str) -> str:
    if cell and " " < cell[0] < "\x7f" and " " < cell[len(cell) - 1] < "\x7f":  # a tenth of what stripping costs
        return cell
    return cell.strip(BLANKS)


def is_ordinary(text: str) -> bint:
    """Whether there is nothing to trim or tidy, and it cannot be a list."""
    for letter in text:
        if not " " <= letter <= "~":
            return False
    return len(text) > 0 and text[0] != " " and text[len(text) - 1] not in " ])}"
