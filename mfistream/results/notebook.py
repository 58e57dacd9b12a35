"""A report as the table that a notebook shows."""

from html import escape
from typing import Any

from mfistream.model.items import printable

SHOWN_ROWS = 20


def as_html(caption: str, names: list[str], rows: list[dict[str, Any]], remark: str) -> str:
    head = "".join(f"<th>{name}</th>" for name in names)
    body = "".join(f"<tr>{''.join(_cell(row[name]) for name in names)}</tr>" for row in rows)
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>" if rows else ""
    # The classes keep a notebook from typesetting what stands between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{_text(caption)}</p>{table}<p>{_text(remark)}</p></div>'


def _cell(value: Any) -> str:
    if isinstance(value, tuple):
        return f'<td style="text-align: left">{_text(" + ".join(map(str, value)))}</td>'
    return f"<td>{value:.4g}</td>" if isinstance(value, float) else f"<td>{_text(str(value))}</td>"


def _text(text: str) -> str:
    return escape(printable(text)).replace("$", "<span>$</span>")
