"""Makes the README's picture from what the command really prints on a terminal."""

import io
import os
import pty
import shlex
import subprocess
from contextlib import suppress

from rich.console import Console
from rich.text import Text

from scripts.benchmarks.measure import COMMAND

WIDTH = 88
SESSION = ["mine data/baskets.csv --top 6 --min-size 2", "mine data/baskets.csv --support 5% --rules --top 3"]


def on_terminal(words: str) -> str:
    screen, terminal = pty.openpty()
    environment = os.environ | {"COLUMNS": str(WIDTH), "TERM": "xterm-256color"}
    shown = b""
    with subprocess.Popen([COMMAND, *shlex.split(words)], stdout=terminal, env=environment), suppress(OSError):
        os.close(terminal)
        while chunk := os.read(screen, 1 << 16):
            shown += chunk
    return shown.decode().replace("\r\n", "\n")


def main() -> None:
    console = Console(record=True, width=WIDTH, file=io.StringIO())
    for words in SESSION:
        console.print(Text.assemble(("$ ", "green"), f"mfistream {words}"))
        console.print(Text.from_ansi(on_terminal(words).rstrip() + "\n"))
    # The stock template fetches a web font, which a README's picture may not do.
    svg = console.export_svg(title="mfistream")
    start, stop = svg.index("@font-face"), svg.index("}", svg.rindex("@font-face")) + 1
    with open("docs/terminal.svg", "w") as file:
        file.write((svg[:start] + svg[stop:]).replace("<text ", '<text xml:space="preserve" '))


if __name__ == "__main__":
    main()
