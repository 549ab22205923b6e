"""The command line. Each command imports what it needs when it runs, so that queries start quickly."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import NoReturn

import click

from polyad.cli.output import print_note
from polyad.errors import PolyadError
from polyad.version import __version__

# Command name -> (module, arguments of its example), in the order of the help.
COMMANDS = {
    "demo": ("demo", ""),
    "parse": ("parse", "books/ -o parses"),
    "index": ("corpus", "corpus/ -o archive"),
    "events": ("corpus", "archive --json"),
    "train": ("training", "corpus/ -o latent --recipe van-de-cruys --set nmf.factors=50"),
    "recipes": ("training", "van-de-cruys > mine.toml"),
    "reproduce": ("reproduce", "archive --only fried-count --set fried-count.phrases.least_count=2"),
    "similarity": ("queries", '"dog bites man" "hound attacks person"'),
    "substitutes": ("queries", '"system meets criterion" --role object'),
    "senses": ("queries", '"the *bank* raised its rates"'),
    "neighbours": ("queries", '"chef cooks pasta" -k 5'),
    "plausibility": ("queries", '"chef cooks pasta"'),
    "fillers": ("queries", '"chef cooks" --role object'),
    "explain": ("queries", '"hungry dog bites man"'),
    "factors": ("queries", "--model latent"),
    "info": ("queries", "--model latent"),
    "score": ("score", "stimuli.csv -o scored.xlsx --measure plausibility"),
    "match": ("score", "pool.csv --condition condition --on frequency length -n 2 -o list.csv"),
    "search": ("search", "archive --subject police --verb arrest --count-by object"),
    "profile": ("studies", "archive officer --by year:10"),
    "contrast": ("studies", "archive --by party --subject officer"),
    "narratives": ("studies", "archive --by party"),
    "shift": ("studies", "archive run --by year:10"),
    "evaluate": ("evaluation", "gs11 ks14 --model latent"),
    "export": ("export", "--to word2vec --kind verb -o verbs.txt"),
    "explore": ("explore", "archive"),
}


class _LazyGroup(click.Group):
    """A command group that imports a command's module only when the command is requested."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, example = COMMANDS[cmd_name]
        command: click.Command = getattr(import_module(f"polyad.cli.{module}"), cmd_name)
        command.short_help = str(command.help).partition("\n")[0]  # Click would cut it off
        command.epilog = f"\b\nExample:\n  polyad {cmd_name} {example}".rstrip()
        return command


@click.group(
    cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, message="%(version)s")
def commands() -> None:
    """Learn from a corpus how word meanings combine, and query the result.

    Queries use the bundled English model unless given --model. `polyad COMMAND --help` has an example of each.
    """


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user error is reported in one line on stderr, without a traceback."""
    # Apple's BLAS can be limited only before NumPy loads it. Its threads would vary the order of sums.
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    atexit.register(gc.freeze)  # otherwise Python is slow to exit, since it collects Numba's many objects
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows, for one, is not UTF-8 by itself
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            commands(arguments, prog_name="polyad", windows_expand_args=False)  # "*bank*" is not a glob
        finally:
            sys.stdout.flush()  # a full disk may show only now
    except PolyadError as error:
        _exit_with_message(f"Error: {error}", 2)
    except KeyboardInterrupt:
        # Click has caught one already, but Polars raises a second of its own.
        _exit_with_message("Aborted!", 1)
    except OSError as error:
        _drop_unwritten_output()
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        location = f" ({error.filename})" if error.filename else ""
        _exit_with_message(
            f"Error: {error.strerror or error}{location}. Fix that and run the same command again.", 2
        )


def _drop_unwritten_output() -> None:
    """Discard the stdout buffer, which Python would otherwise fail to flush again at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _exit_with_message(message: str, exit_code: int) -> NoReturn:
    print_note(message)
    sys.exit(exit_code)
