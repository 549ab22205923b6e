"""`train`: open the corpus, run a recipe's method on it, and wrap the result as a Model."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from polyad.corpus.formats.sources import PARSED_FORMATS, RAW_FORMATS, Format
from polyad.corpus.inputs import Inputs, find_input_groups, join_input_groups
from polyad.corpus.store import Corpus, ReadOptions
from polyad.errors import InputError, SettingsError, TrainingError
from polyad.models.model import Model, as_model, attach_pipeline
from polyad.models.serialization import get_arrays, is_all_finite
from polyad.training.precomputed_counts import has_counts, open_counts
from polyad.training.recipe import Recipe, load_recipe
from polyad.training.run import TrainingResult, TrainingRun
from polyad.training.wordnet_files import read_wordnet
from polyad.utils.parallel import Workers
from polyad.utils.paths import as_path
from polyad.version import __version__

_METHODS_FOR_COUNTS = {"latent", "vectors"}  # the others learn from sentences


def train(
    inputs: Inputs,
    recipe: str | os.PathLike[str] = "default",
    *,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    wordnet: str | os.PathLike[str] | None = None,
    from_model: Model | str | os.PathLike[str] | None = None,
    workers: int | None = None,
    scheme: str | Path | None = None,
    skip_bad: bool = False,
    spacy_model: str | Path | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Model:
    """Train on raw text, parsed files, directories, corpus stores or precomputed counts.

    Args:
        inputs: one of those, or a list.
        recipe: a built-in recipe's name, or a TOML file.
        settings: overrides of the recipe by dotted key, such as {"vocabulary.nouns": 5000}.
        seed: the same input, settings and seed give the same model, whatever the number of workers. On macOS,
            that needs VECLIB_MAXIMUM_THREADS=1 in the environment before NumPy is imported.
        wordnet: seeds the default recipe's senses. A directory of Princeton's database files, or a WN-LMF file.
        from_model: a default model to adapt to a small corpus: a Model, its directory, or "english" (bundled).
        scheme, skip_bad: as in `index`.
        spacy_model, text_column, id_column, workers, scheduler, progress: as in `parse`.

    Returns:
        The Model, which `save` writes to a directory.

    Raises:
        InputError: if an input is missing or malformed.
        SettingsError: if the recipe or a setting is invalid, or would need more memory than there is.
        TrainingError: if the corpus is too small for the recipe.

    Example:
        train("corpus/", "van-de-cruys", settings={"nmf.factors": 50}).save("latent")
    """
    if not isinstance(seed, int) or seed < 0:
        raise SettingsError(f"seed must be an integer of at least 0, got {seed!r}.")
    loaded_recipe = load_recipe(recipe, settings)
    pool = Workers(workers, progress, scheduler)
    options = ReadOptions(scheme, skip_bad, spacy_model, text_column, id_column)
    if (wordnet is not None or from_model is not None) and loaded_recipe.method != "default":
        raise SettingsError(f"Only the default recipe takes wordnet or from_model, not {loaded_recipe.name}.")
    if wordnet is not None and from_model is not None:
        raise SettingsError("An adapted model keeps the senses of its base model. Omit the wordnet.")
    loaded_wordnet = None if wordnet is None else read_wordnet(as_path(wordnet))
    base_model = None if from_model is None else _load_base_model(from_model)
    corpus = _open_corpus(inputs, loaded_recipe, options, pool)
    return _run_recipe(TrainingRun(corpus, seed, pool, loaded_wordnet, base_model), loaded_recipe)


def _load_base_model(source: Model | str | os.PathLike[str]) -> Model:
    from polyad.training.default.adaptation import is_adaptable

    is_bundled = isinstance(source, str | os.PathLike) and str(source).lower() == "english"
    model = as_model(None if is_bundled else source)
    if not is_adaptable(model.composition):
        raise SettingsError(
            f"Only a model that the current default recipe trained can be adapted, and {source} is not one. "
            "Train it again, or start from english."
        )
    return model


def _open_corpus(inputs: Inputs, recipe: Recipe, options: ReadOptions, workers: Workers) -> Corpus:
    """Open `inputs` as one corpus, of either sentences or precomputed counts."""
    raw_formats = RAW_FORMATS | {Format.DISSECT}
    groups = find_input_groups(inputs, PARSED_FORMATS, raw_formats, text_column=options.text_column)
    files = [source for group in groups if not isinstance(group, Corpus) for source in group]
    counts = [] if options.text_column else list(filter(has_counts, files))
    if not counts:
        return join_input_groups(groups, options, workers)
    if counts != files or len(groups) > 1:
        raise InputError(f"{counts[0].path} has counts, and other inputs have sentences. Use one type only.")
    if recipe.method not in _METHODS_FOR_COUNTS:
        raise SettingsError(
            f"The recipe {recipe.name} learns from sentences, and {counts[0].path} holds counts. "
            "Name one that takes counts with --recipe: van-de-cruys, additive, multiplicative or kronecker."
        )
    return open_counts(counts)


def train_on(corpus: Corpus, recipe: Recipe, seed: int, workers: Workers) -> Model:
    """Train a loaded `recipe` on an open `corpus`."""
    return _run_recipe(TrainingRun(corpus, seed, workers), recipe)


def _run_recipe(run: TrainingRun, recipe: Recipe) -> Model:
    # BLAS threads would make the summation order depend on the core count.
    try:
        with threadpool_limits(1, "blas"):
            trained = recipe.train(run, recipe.settings)
    except MemoryError as error:
        raise TrainingError(f"Memory ran out ({error}). Lower the vocabulary or --workers.") from error
    return _build_model(trained, run, recipe)


def _build_model(trained: TrainingResult, run: TrainingRun, recipe: Recipe) -> Model:
    """Validate the trained arrays, and attach the training metadata."""
    digest = hashlib.sha256(repr(trained.lexicon.words).encode())
    for name, array in get_arrays(trained.composition).items():
        if not is_all_finite(array):
            raise TrainingError(f"Training ended with NaN or infinity in {name}. Lower the learning rate.")
        digest.update(array.reshape(-1).data)
    sizes = {f"{pos}s": len(words) for pos, words in trained.lexicon.words.items()}
    skip_counts = run.corpus.report["skipped"].items()
    skipped = {f"skipped in reading: {reason}": count for reason, count in skip_counts if count}
    metadata = {
        "polyad": __version__,
        "fingerprint": digest.hexdigest()[:16],
        "recipe": recipe.name,
        "settings": {"method": recipe.method, **recipe.settings.model_dump(mode="json")},
        "seed": run.seed,
        "corpus": {"fingerprint": run.corpus.fingerprint, "tokens": run.corpus.token_count},
        "report": sizes | run.report | skipped,
    }
    pipeline = run.corpus.pipeline
    if run.base_model is not None:
        pipeline = pipeline or run.base_model.about.get("spacy_model")  # parsed files name none
        metadata["adapted from"] = {key: run.base_model.about.get(key) for key in ("fingerprint", "corpus")}
    if pipeline is not None:
        metadata["spacy_model"] = pipeline
    return attach_pipeline(Model(*trained, metadata))
