"""The command: arguments, signals, exit statuses and the terminal."""

import os
import sys
from contextlib import suppress
from importlib import import_module

import click
lazy from click.shell_completion import shell_complete

from mfistream import __version__, kernels
from mfistream.cli.messages import say
from mfistream.cli.status import Status
from mfistream.errors import MfistreamError, SettingError, in_option_words


class Commands(click.Group):
    """Each command is in the module of its name, which is imported only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return ["mine", "explain", "peek", "gen", "inspect", "completion"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="""\b
Start with:
  mfistream mine baskets.csv --top 20 --min-size 2
  mfistream explain requests.jsonl --when 'status>=500'
  mfistream gen T5.I4.D100K | mfistream mine --window 20K --support 0.5% --every 20K""",
)
@click.version_option(__version__, message=f"mfistream %(version)s ({kernels.BUILD} build)")
def mfistream() -> None:
    """What is frequent in a sliding window of a stream, and what is different."""


def main() -> None:
    status = _status()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    os._exit(status)  # all is written and closed, and taking the interpreter apart would be a tenth of a short run


def _status() -> int:
    """Run the command. Every way in which it can end becomes an exit status here."""
    try:
        if (instruction := os.environ.get("_MFISTREAM_COMPLETE")) is not None:
            return shell_complete(mfistream, {}, "mfistream", "_MFISTREAM_COMPLETE", instruction)
        # Click's own `main` would turn an interrupt and a closed pipe into status 1.
        with mfistream.make_context("mfistream", sys.argv[1:]) as context:
            return int(mfistream.invoke(context) or Status.DONE)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return Status.BAD_USAGE
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "mfistream"
        say(f"{error.format_message()} See '{command} --help'.")
        return Status.BAD_USAGE
    except MfistreamError as error:
        say(in_option_words(str(error)))
        return Status.BAD_USAGE if isinstance(error, SettingError) else Status.FAILED
    except MemoryError as error:
        cause = f" ({error})" if str(error) else ""
        smaller = "a lower --min-window" if "--adaptive" in sys.argv else "a smaller --window"
        smaller += "" if {"--adaptive", "--by"} & {word.partition("=")[0] for word in sys.argv} else ", or --adaptive"
        say(f"out of memory{cause}; try a higher threshold or --max-memory, or {smaller}")
        return Status.FAILED
    except KeyboardInterrupt:
        return Status.INTERRUPTED
    except BrokenPipeError:
        return Status.READER_GONE
