"""Prints docs/reference/options.md from the commands' own help."""

import click

from mfistream.cli import mfistream


def reference() -> str:
    parts = ["# Options\n\n`make docs` generates this page from `--help`.\n"]
    root = click.Context(mfistream, info_name="mfistream", terminal_width=108, **mfistream.context_settings)
    for name in mfistream.list_commands(root):
        command = mfistream.get_command(root, name)
        text = command.get_help(click.Context(command, parent=root, info_name=name))
        parts.append(f"## mfistream {name}\n\n```text\n{text}\n```\n")
    return "\n".join(parts)


if __name__ == "__main__":
    print(reference(), end="")
