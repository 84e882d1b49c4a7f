"""`varimp completion`: the script that teaches a shell our commands and flags."""

import click
from click.shell_completion import get_completion_class


@click.command(short_help="Print the completion script for bash, zsh or fish.")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the completion script for SHELL.

    \b
    bash:  add to ~/.bashrc   source <(varimp completion bash)
    zsh:   add to ~/.zshrc    source <(varimp completion zsh)
    fish:  varimp completion fish > ~/.config/fish/completions/varimp.fish
    """
    script = get_completion_class(shell)
    assert script is not None
    print(script(context.find_root().command, {}, "varimp", "_VARIMP_COMPLETE").source())
