"""Option types, and help whose options come in titled groups."""

from collections.abc import Callable
from itertools import groupby
from typing import Any

import click

from mfistream.errors import SettingError
from mfistream.model.items import MAX_ITEM_BYTES
from mfistream.model.quantities import parse_count, parse_size


class Parsed(click.ParamType):  # type: ignore[type-arg]
    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        self.name, self._parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except SettingError as error:
            self.fail(f"{error}.", param, ctx)


def _text(value: str) -> str:
    if not value.isascii() and any("\ud800" <= character <= "\udfff" for character in value):
        raise SettingError(f"{value!r} is not UTF-8 text")
    return value


def _item(value: str) -> str:
    if not 0 < len(_text(value).encode()) <= MAX_ITEM_BYTES:
        raise SettingError(f"an item holds 1 to {MAX_ITEM_BYTES:,} bytes")
    return value


COUNT = Parsed("n", parse_count)
SIZE = Parsed("size", parse_size)
ITEM = Parsed("item", _item)
NAMES = Parsed("a,b", lambda text: tuple(name.strip() for name in _text(text).split(",") if name.strip()))
COUNTS = Parsed("n,n", lambda text: tuple(map(parse_count, text.split(","))))
PATH = click.Path(allow_dash=True, readable=False)


class Option(click.Option):
    section = "Other options"


def option(*declarations: str, **settings: Any) -> Option:
    return Option(declarations, **settings)


def section(title: str, *options: Option) -> list[click.Parameter]:
    for member in options:
        member.section = title
    return list(options)


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, members in groupby(self.get_params(ctx), lambda param: getattr(param, "section", Option.section)):
            if rows := [
                row for param in members if isinstance(param, click.Option) and (row := param.get_help_record(ctx))
            ]:
                with formatter.section(title):
                    formatter.write_dl(rows)
