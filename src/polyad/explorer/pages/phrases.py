"""Views that query the model: a phrase, a pair of phrases, a verb's senses and the latent factors."""

from functools import partial
from pathlib import Path

import polars as pl
from flask import Blueprint, Response

from polyad.errors import PhraseError, UnsupportedError
from polyad.explorer.commands import format_command
from polyad.explorer.pages import common
from polyad.explorer.pages.common import TABLE_FORMATS, get_parameter, get_state, render_page, update_context
from polyad.explorer.sense_map import MAP_WIDTH, compute_layout
from polyad.explorer.state import ExplorerState
from polyad.reading.inputs.targets import extract_target
from polyad.utils.table_writer import save_tables
from polyad.workflows.views.factor_pairs import factor_pairs
from polyad.workflows.views.phrase_report import TOP_K, report_phrase
from polyad.workflows.views.senses import lookup_verb, verb_senses

blueprint = Blueprint("phrases", __name__)
_WORDS_PER_FACTOR = 12
_MAX_LINKED_TOKENS = 1_000  # each word's link contains the whole text, so the page size is quadratic
_FACTOR_MODEL_DIRECTORY = "latent-factors"  # in the suggested commands


def _prepare_page(template: str) -> None:
    command = partial(
        format_command, runner_up=bool(get_parameter("runner_up")), model=get_state().model_path
    )
    update_context(template, format_command=command, top_k=TOP_K, max_linked_tokens=_MAX_LINKED_TOKENS)


@blueprint.get("/")
def phrase() -> str:
    _prepare_page("phrase.html")
    if not (text := get_parameter("q")):
        return render_page()
    explain, runner_up = bool(get_parameter("explain")), bool(get_parameter("runner_up"))
    report = report_phrase(get_state().model, text, explain, runner_up=runner_up, with_offers=not explain)
    return render_page(report=report)


@blueprint.get("/compare")
def compare() -> str:
    _prepare_page("compare.html")
    model = get_state().model
    left, right = get_parameter("a"), get_parameter("b")
    if not left and not right:
        return render_page()
    if not left or not right:
        return render_page(missing_phrase="second" if left else "first")
    # A parameter such as "a_runner_up" holds the text that it applies to, so editing the text resets the choice.
    runner_ups = {name: get_parameter(f"{name}_runner_up") == get_parameter(name) for name in ("a", "b")}
    reports = {
        name: report_phrase(model, get_parameter(name), False, runner_up=runner_up, with_offers=False)
        for name, runner_up in runner_ups.items()
    }
    phrases = [
        report.wording.sentence if runner_ups[name] else report.text for name, report in reports.items()
    ]
    return render_page(similarity=model.similarity(*phrases), reports=reports, runner_ups=runner_ups)


@blueprint.get("/senses")
def sense_map() -> str:
    _prepare_page("senses.html")
    if not (verb := get_parameter("verb")):
        return render_page()
    senses = verb_senses(get_state().model, verb)
    update_context(lookup=lookup_verb(get_state().model.lexicon, verb))
    tiles, height = compute_layout(senses)
    return render_page(senses=senses, tiles=tiles, width=MAP_WIDTH, height=height)


@blueprint.get("/factors")
def factors() -> str:
    state = get_state()
    text, word = get_parameter("q"), get_parameter("word").lower()
    model, model_path = state.factor_model or state.model, state.factor_model_path or state.model_path
    update_context("factors.html", format_command=partial(format_command, model=model_path))
    try:
        top_words = model.factors(_WORDS_PER_FACTOR)
    except UnsupportedError:
        update_context(instructions=_build_factor_instructions(state))
        raise
    update_context(top_words=top_words, top_k=_WORDS_PER_FACTOR)
    try:
        pairs = factor_pairs(model, text) if text else None
    except PhraseError as error:
        return render_page(phrase_error=str(error), factor_ids=range(len(top_words)))
    has_target = extract_target(text)[1] is not None
    heatmap_ids = {*pairs.subject_factors, *pairs.object_factors} if pairs else set()
    matching_ids = {factor_id for factor_id, words in enumerate(top_words) if not word or word in words}
    return render_page(factor_ids=sorted(matching_ids | heatmap_ids), pairs=pairs, has_target=has_target)


def _build_factor_instructions(state: ExplorerState) -> dict[str, str]:
    """Return the commands that train a latent-factor model on the user's corpus and restart the explorer with it."""
    paths = state.corpus_paths
    corpus_name = ", ".join(path.name for path in paths)
    if not paths and (uploads := state.uploads.list_uploads("corpus")):
        paths, corpus_name = [uploads[0].store_path], uploads[0].metadata["name"]
    model_options = {"model": state.model_path, "factor_model": _FACTOR_MODEL_DIRECTORY}
    return {
        "corpus_name": corpus_name,
        "train": format_command(
            "train", *(paths or [Path("CORPUS")]), recipe="van-de-cruys", o=_FACTOR_MODEL_DIRECTORY
        ),
        "explore": format_command("explore", *state.corpus_paths, **model_options),
    }


@blueprint.get(f"/factors.<{TABLE_FORMATS}:suffix>")
def factor_table(suffix: str) -> Response:
    top_words = (get_state().factor_model or get_state().model).factors(_WORDS_PER_FACTOR)
    table = pl.DataFrame({"factor": range(len(top_words)), "words": list(map(", ".join, top_words))})
    return common.send_download(f"factors.{suffix}", partial(save_tables, [table]))
