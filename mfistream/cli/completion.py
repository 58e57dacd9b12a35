"""`mfistream completion`."""

import click
lazy from click.shell_completion import shell_complete


@click.command(
    epilog="""\b
Examples:
  eval "$(mfistream completion bash)"     # in ~/.bashrc; likewise zsh
  mfistream completion fish > ~/.config/fish/completions/mfistream.fish"""
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> int:
    """Print the script that completes options in a shell."""
    return shell_complete(context.find_root().command, {}, "mfistream", "_MFISTREAM_COMPLETE", f"{shell}_source")
