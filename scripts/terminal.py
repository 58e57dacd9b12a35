"""Running a command on a terminal, for the manual's examples and its picture."""

import os
import pty
import subprocess
from contextlib import suppress


def on_terminal(command: list[str], variables: dict[str, str], folder: str | None = None) -> tuple[str, int]:
    """All that it shows there, and its exit status."""
    screen, terminal = pty.openpty()
    streams = {"stdin": subprocess.DEVNULL, "stdout": terminal, "stderr": terminal}
    with subprocess.Popen(command, cwd=folder, env=os.environ | variables, **streams) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # which is how Linux says that the other end has closed
            while chunk := os.read(screen, 1 << 16):
                shown += chunk
    os.close(screen)
    return shown.decode().replace("\r\n", "\n"), process.returncode
