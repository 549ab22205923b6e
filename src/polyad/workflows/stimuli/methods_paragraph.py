"""Paragraphs for a paper's methods section that describe how stimuli were scored, compared or matched."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from polyad.models.model import Model
from polyad.version import __version__
from polyad.workflows.stimuli.design import PROPERTIES
from polyad.workflows.stimuli.item_values import define_marked_measures
from polyad.workflows.stimuli.measures import MEASURES, RANDOM_REFERENCE_MEASURES
from polyad.workflows.stimuli.reference_phrases import REFERENCE_SIZE

if TYPE_CHECKING:
    from polyad.workflows.stimuli.conditions import Summary
    from polyad.workflows.stimuli.matched_lists import MatchResult
    from polyad.workflows.stimuli.scoring import ScoredTable

_FRIED = "Fried, Polajnar and Clark (2015)"
_VAN_DE_CRUYS = "Van de Cruys, Poibeau and Korhonen (2013)"
_HASHIMOTO = "Hashimoto and Tsuruoka (2015)"
_REFERENCES = {
    _FRIED: "Fried, Polajnar and Clark, ACL 2015; also Daniel Fried, Low-rank tensor approximations for "
    "compositional distributional semantics, MPhil thesis, Cambridge 2015.",
    _VAN_DE_CRUYS: "Tim Van de Cruys, Thierry Poibeau and Anna Korhonen, A Tensor-based Factorization Model of "
    "Semantic Compositionality, NAACL 2013.",
    _HASHIMOTO: "Kazuma Hashimoto and Yoshimasa Tsuruoka, Learning Embeddings for Transitive Verb Disambiguation by "
    "Implicit Tensor Factorization, 2015.",
}
_PLAUSIBILITY_DESCRIPTION = (
    "It judges plausibility by a low-rank function for each verb, adjective and preposition, trained to tell observed "
    f"word combinations from corrupted ones, after {_HASHIMOTO}, and by how related an event's nouns are"
)
# Keyed by the `method` of the model's recipe.
_METHOD_DESCRIPTIONS = {
    "default": "gives each word several senses, which its neighbours weigh, and adds these meanings by their roles. "
    + _PLAUSIBILITY_DESCRIPTION,
    "selectional": f"adds word vectors by their roles. {_PLAUSIBILITY_DESCRIPTION}",  # format 1's default
    "lexical": f"represents verbs and adjectives as tensors fitted by regression, as in {_FRIED}",
    "latent": f"represents a verb by the interactions of latent noun factors, as in {_VAN_DE_CRUYS}",
    "vectors": f"combines word vectors element by element, like the baselines of {_VAN_DE_CRUYS}",
}


def format_scoring_paragraph(scored: "ScoredTable", summary: "Summary | None" = None) -> str:
    """Describe the measures of `scored` as they were computed for its stimuli, and the tests of `summary`."""
    summarized = [] if summary is None else summary.means["measure"].unique(maintain_order=True).to_list()
    measures = [name for name in MEASURES if name in scored.measures or name in summarized]
    definitions = define_marked_measures(scored, is_compared=summary is not None)
    by_word = scored.word_rows is not None
    text = format_methods_paragraph(scored.materials.model, measures, by_word, definitions)
    paragraph, *references = text.split("\n\n")
    tests = _describe_tests(summary) if summary else []
    return "\n\n".join([" ".join([paragraph, *tests]), *references])


def _describe_tests(summary: "Summary") -> list[str]:
    """Return sentences on the tests of `summary` that gave a p-value."""
    sentences = []
    if len(effects := summary.effects.drop_nulls("p")):
        factors = [f"{name} ({len(levels)} levels)" for name, levels in summary.factors if len(levels) > 1]
        has_correction = (effects["df"] % 1 != 0).any() or (effects["df_error"] % 1 != 0).any()
        sentences.append(
            f"Main effects and interactions of {_join_names(factors)} were tested by an analysis of variance by "
            "item (statsmodels, Type III sums of squares), over the items with a score in each of their cells"
            + (", with the Greenhouse-Geisser correction." if has_correction else ".")
        )
    if len(tests := summary.differences.drop_nulls("p")):
        kinds = {True: "paired t tests by item", False: "Welch's t tests"}
        names = [name for is_paired, name in kinds.items() if is_paired in tests["paired"]]
        measures = tests["measure"].unique(maintain_order=True).to_list()
        is_corrected = tests["measure"].is_duplicated().any()
        sentences.append(
            f"Pairs of conditions were compared in {_join_names(measures)} "
            f"by two-sided {' or, where they had different items, '.join(names)}"
            + (", with Holm's correction for each measure's comparisons." if is_corrected else ".")
        )
        sentences.append("Identical stimuli were counted once.")
    return sentences


def format_methods_paragraph(
    model: Model,
    measures: Sequence[str] = tuple(MEASURES),
    by_word: bool = False,
    definitions: Mapping[str, str] | None = None,
) -> str:
    """Describe how `model` computed `measures`, and append the cited references. `definitions` overrides MEASURES."""
    definitions = {**MEASURES, **(definitions or {})}
    metadata = model.about
    sentences = [
        f"Stimuli were scored with Polyad {__version__}, using a model (recipe {metadata['recipe']}, seed "
        f"{metadata['seed']}, fingerprint {metadata['fingerprint']}) trained on "
        f"{metadata['corpus']['tokens']:,} tokens of dependency-parsed text."
    ]
    if description := _METHOD_DESCRIPTIONS.get(metadata["settings"]["method"]):
        sentences.append(f"The model {description}.")
    if "words in the wordnet" in metadata["report"]:
        sentences.append("Its senses and word meanings were seeded from a wordnet.")
    sentences += [f"{_join_names([name]).capitalize()} is {definitions[name]}." for name in measures]
    if by_word:
        sentences.append(
            "A word's fit is the mean, over its syntactic links, of how well it fits the words that it is linked "
            "to. Its fit so far uses only the words before it, under the parse of the whole sentence."
        )
    if names := [name for name in measures if name not in (*RANDOM_REFERENCE_MEASURES, "target_rank")]:
        sentences.append(
            f"Percentiles of {_join_names(names)} are among the corpus's own phrases of the same construction."
        )
    if names := [name for name in measures if name in RANDOM_REFERENCE_MEASURES]:
        sentences.append(
            f"Percentiles of {_join_names(names)} are among {REFERENCE_SIZE:,} items whose words were drawn at "
            "random by corpus frequency."
        )
    sentences.append(
        "Words were reduced to lemmas, whose frequencies are counts in the same corpus. A stimulus with a common "
        "word unknown to the model was given no plausibility or fit, unless the word was a compound of known ones, "
        "which was judged as its last part."
    )
    paragraph = " ".join(sentences)
    references = [reference for citation, reference in _REFERENCES.items() if citation in paragraph]
    return "\n\n".join([paragraph, *references])


def format_matching_paragraph(result: "MatchResult", model: Model) -> str:
    """Describe the selection and balance of `result`, and then any measures that `model` computed for it."""
    balance = result.balance
    names = [
        f"{name} ({PROPERTIES[name]})" if name in PROPERTIES and name in result.computed_measures else name
        for name in balance["measure"].unique(maintain_order=True)
    ]
    text = (
        f"From {result.candidate_count:,} candidates, {balance['n'][0]:,} stimuli in each of "
        f"{balance['condition'].n_unique()} conditions were selected with Polyad {__version__}, by integer "
        f"programming, to match the conditions in the mean and variance of {_join_names(names)}."
    )
    if result.is_within_items:
        text += " Each item has one of its candidates in every condition"
        text += ", and no two items share a target." if result.has_distinct_targets else "."
    if not balance["d"].has_nulls():
        min_p = math.floor(100 * min(balance["p"])) / 100  # rounded down, so that it remains a lower bound
        text += (
            f" The largest difference between two conditions' means was {max(balance['d']):.2f} standard deviations"
            f" (Welch's t tests, all p ≥ {min_p:.2f})."
        )
    measures = [
        name.removesuffix("_percentile") for name in result.computed_measures if name not in PROPERTIES
    ]
    if measures:
        return f"{text} {format_methods_paragraph(model, measures, definitions=result.definitions)}"
    if any("frequency" in name for name in result.computed_measures):
        token_count = model.about["corpus"]["tokens"]
        text += f" Frequencies are counts of lemmas in a corpus of {token_count:,} tokens."
    return text


def _join_names(names: list[str]) -> str:
    """Join `names` as in "length, frequency and agent fit"."""
    *leading, last = (name.replace("_", " ") for name in names)
    return f"{', '.join(leading)} and {last}" if leading else last
