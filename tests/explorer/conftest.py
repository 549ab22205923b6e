import pytest
from parses import conllu

from polyad.explorer.state import ExplorerState
from polyad.explorer.uploads import UploadStore
from polyad.search.index_cache import open_index
from polyad.utils.parallel import Workers

_ARREST = "Officers=officer/NNS/2/nsubj arrested=arrest/VBD/0/root thieves=thief/NNS/2/obj"
_HELP = "Officers=officer/NNS/2/nsubj helped=help/VBD/0/root children=child/NNS/2/obj"
_NEGATED = "Officers=officer/NNS/3/nsubj never/RB/3/advmod arrested=arrest/VBD/0/root <img>/NN/3/obj"
_REPEATED_NOUN = "Near/IN/2/case officers=officer/NNS/4/obl officers=officer/NNS/4/nsubj detained=detain/VBD/0/root men=man/NNS/4/obj"
_RUN = "Athletes=athlete/NNS/2/nsubj ran=run/VBD/0/root races=race/NNS/2/obj"


@pytest.fixture(scope="session")
def markup():
    return '="><img src=x><u>lined</u>'


@pytest.fixture(scope="session")
def corpus(markup, tmp_path_factory):
    """One document per year for 60 years. Party "left" has one arrest event, and "right" has two help events."""
    text = f"# newdoc id = {markup}\n# meta::party = {markup}\n" + conllu(_NEGATED, _REPEATED_NOUN)
    for index in range(60):
        party, sentences = ("left", [_ARREST, _RUN]) if index % 2 else ("right", [_HELP, _HELP, _RUN])
        text += f"# newdoc id = d{index}\n# meta::year = {1900 + index}\n# meta::party = {party}\n"
        text += conllu(*sentences)
    path = tmp_path_factory.mktemp("explorer") / "my corpus.conllu"
    path.write_text(text)
    return path


@pytest.fixture(scope="module")
def state(trained_model, latent_model, corpus, tmp_path_factory):
    """Each module has its own uploads, so that modules can run in any order."""
    directory = tmp_path_factory.mktemp("state")
    trained_model("default").save(directory / "model")
    return ExplorerState(
        trained_model("default"),
        open_index(corpus, Workers(1)),
        latent_model,
        model_path=directory / "model",
        corpus_paths=[corpus],
        workers=Workers(1),
        uploads=UploadStore(directory / "uploads"),
    )
