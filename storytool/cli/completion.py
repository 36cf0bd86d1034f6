"""`storytool completion`: scripts that have the shell ask the command itself what can follow."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command()
@click.argument("shell", type=click.Choice(list(SHELLS)))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the tab-completion script for a shell.

    \b
    Examples:
      eval "$(storytool completion bash)"     # in ~/.bashrc
      eval "$(storytool completion zsh)"      # in ~/.zshrc, after compinit
      storytool completion fish > ~/.config/fish/completions/storytool.fish
    """
    root = context.find_root().command
    script = SHELLS[shell](root, {}, "storytool", "_STORYTOOL_COMPLETE").source().strip()
    # click's test holds only on the call that loads the script from $fpath: the next Tab fails.
    click.echo(script.replace("$zsh_eval_context[-1] == loadautofunc", "$+compstate == 1"))
