"""Text as markup. Whatever came from a user goes through `escaped`."""

import html

from mfistream.model.items import printable


def escaped(text: object) -> str:
    return html.escape(printable(str(text)))


def as_text(sides: list[list[str]]) -> str:
    return " → ".join(" + ".join(items) or "(everything)" for items in sides)


def as_chips(sides: list[list[str]]) -> str:
    """Each item in a box of its own, so that no name can be taken for two."""
    lists = (" + ".join(f"<bdi>{escaped(item)}</bdi>" for item in items) or "<i>everything</i>" for items in sides)
    return ' <b class="arrow">→</b> '.join(lists)
