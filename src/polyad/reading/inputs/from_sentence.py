"""Convert Sentences, which are already parsed, to a forest."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from polyad.arrays import factorize
from polyad.errors import PhraseError, PolyadError
from polyad.grammar.forest import POS_IDS, ROLE_IDS, Forest
from polyad.grammar.lexicon import Lexicon
from polyad.grammar.parsed_batch import ParsedBatch
from polyad.grammar.sentence import ForestSentence, Sentence, Token
from polyad.grammar.structure import Node
from polyad.reading.inputs.lookup import lookup_words


def convert_sentences(sentences: Sequence[Sentence], lexicon: Lexicon) -> ParsedBatch:
    """Collect the trees of `sentences`, and look up their words in `lexicon`."""
    forest = _build_forest(sentences)
    errors: dict[int, PolyadError] = {}
    for row in np.flatnonzero(np.diff(forest.starts) == 0).tolist():
        if sentences[row].tokens:
            errors[row] = PhraseError(f"{sentences[row]!r} has no content word.")
        else:
            errors[row] = PhraseError("The parser failed on this sentence.")
    return ParsedBatch(lookup_words(forest, lexicon), errors)


def _build_forest(sentences: Sequence[Sentence]) -> Forest:
    """Merge the trees of `sentences`. ForestSentences are copied from their forests, one batch at a time."""
    views = [sentence if isinstance(sentence, ForestSentence) else None for sentence in sentences]
    batches, batch_ids = factorize([view.batch if view else None for view in views])
    phrase_ids = np.array([view.index if view else -1 for view in views], np.int64)
    rows_by_batch = np.split(np.argsort(batch_ids, kind="stable"), np.cumsum(np.bincount(batch_ids))[:-1])
    chunks = []
    for batch, rows in zip(batches, rows_by_batch, strict=False):
        if batch is None:
            chunks.append((rows, _flatten_trees([sentences[row] for row in rows.tolist()])))
        else:
            chunks.append((rows, _compact_forms(batch.forest.take(phrase_ids[rows]))))
    return Forest.merge(len(sentences), chunks)


def _compact_forms(forest: Forest) -> Forest:
    """Drop unused surface forms, so that a few sentences do not retain a large batch's vocabulary."""
    if len(forest.lemmas) <= len(forest.surface_form_ids):
        return forest
    used_ids, form_ids = np.unique(forest.surface_form_ids, return_inverse=True)
    return replace(
        forest,
        surface_form_ids=form_ids,
        lemmas=[forest.lemmas[form_id] for form_id in used_ids.tolist()],
        forms=[forest.forms[form_id] for form_id in used_ids.tolist()],
    )


def _flatten_trees(sentences: Sequence[Sentence]) -> Forest:
    rows: list[tuple[int, ...]] = []
    token_ids: dict[Token, int] = {}
    starts, target_rows = [0], np.full(len(sentences), -1)

    def add_subtree(node: Node, role: str, head: int, phrase: int) -> None:
        row, token = len(rows), sentences[phrase].tokens[node.word]
        form_id = token_ids.setdefault(token, len(token_ids))
        rows.append((head, ROLE_IDS[role], POS_IDS[node.kind], token.noun_type, node.word, form_id))
        if node.word == sentences[phrase].target:
            target_rows[phrase] = row
        for dependent_role, dependent in node.dependents:
            add_subtree(dependent, dependent_role, row, phrase)

    for phrase, sentence in enumerate(sentences):
        if sentence.tree is not None:
            add_subtree(sentence.tree, "head", -1, phrase)
        starts.append(len(rows))
    heads, roles, pos_ids, noun_types, positions, form_ids = np.array(rows, np.int64).reshape(-1, 6).T
    return Forest(
        starts=np.array(starts),
        heads=heads,
        roles=roles,
        pos_ids=pos_ids,
        word_ids=np.full(len(rows), -1),
        noun_types=noun_types,
        positions=positions,
        surface_form_ids=form_ids,
        lemmas=[token.lemma for token in token_ids],
        forms=[token.form for token in token_ids],
        target_rows=target_rows,
    )
