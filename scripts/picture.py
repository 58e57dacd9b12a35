"""Makes the README's picture from what the command really prints on a terminal."""

import io
import shlex

from rich.console import Console
from rich.text import Text

from scripts.benchmarks.measure import COMMAND
from scripts.terminal import on_terminal

WIDTH = 88
SESSION = ["mine data/baskets.csv --top 6 --min-size 2", "mine data/baskets.csv --support 5% --rules --top 3"]


def main() -> None:
    console = Console(record=True, width=WIDTH, file=io.StringIO())
    for words in SESSION:
        console.print(Text.assemble(("$ ", "green"), f"mfistream {words}"))
        shown, _ = on_terminal([COMMAND, *shlex.split(words)], {"COLUMNS": str(WIDTH), "TERM": "xterm-256color"})
        console.print(Text.from_ansi(shown.rstrip() + "\n"))
    # The stock template fetches a web font, which a README's picture may not do.
    svg = console.export_svg(title="mfistream")
    start, stop = svg.index("@font-face"), svg.index("}", svg.rindex("@font-face")) + 1
    with open("docs/terminal.svg", "w") as file:
        file.write((svg[:start] + svg[stop:]).replace("<text ", '<text xml:space="preserve" '))


if __name__ == "__main__":
    main()
