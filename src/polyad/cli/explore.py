"""The `explore` command."""

import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import polyad
from polyad.cli import options
from polyad.cli.output import print_note
from polyad.cli.workers import create_workers
from polyad.errors import SettingsError, format_install_command


@click.command()
@click.argument("corpus", metavar="[CORPUS]", nargs=-1, type=options.PATH)
@options.model
@click.option(
    "--factor-model", type=options.PATH, help="A van-de-cruys model, for the page of latent factors."
)
@click.option(
    "--port", metavar="N", type=click.IntRange(0, 65535), default=0, help="Any free one if not given."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.workers
def explore(
    corpus: list[Path],
    model: Path | None,
    factor_model: Path | None,
    port: int,
    no_browser: bool,
    workers: int | None,
) -> None:
    """Score stimuli, study corpora and try phrases on a web page that only this machine can reach.

    CORPUS is a corpus store, or files that `polyad index` takes. More can be added on the page. They are kept
    in your data directory, or in POLYAD_DATA, until you delete them there.
    """
    if find_spec("flask") is None:
        raise SettingsError(f"The explorer needs Flask. Install it with: {format_install_command('explore')}")
    pool = create_workers(workers)
    from polyad.explorer.server import create_server, open_browser
    from polyad.explorer.state import ExplorerState
    from polyad.search.index_cache import open_index

    state = ExplorerState(
        model=polyad.load(model),
        index=open_index(corpus, pool) if corpus else None,
        factor_model=polyad.load(factor_model) if factor_model else None,
        model_path=model.absolute() if model else None,
        corpus_paths=[path.absolute() for path in corpus],
        factor_model_path=factor_model.absolute() if factor_model else None,
        workers=pool,
    )
    server, address = create_server(state, port)
    with closing(state), TemporaryDirectory() as private_directory:
        print(address, flush=True)
        print_note("Open that address in a browser. Stop with Ctrl-C.")
        if sys.stdout.isatty() and not no_browser:
            open_browser(address, Path(private_directory))
        server.serve_forever()
