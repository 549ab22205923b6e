"""The demo corpus: model-written sentences with parses, generated from the word lists in sample.toml."""

import random
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

_MODIFIER_PROBABILITY = 0.5
_COMPOUND_SUBJECT_PROBABILITY = 0.2
_PASSIVE_PROBABILITY = 0.2
_LOCATION_PROBABILITY = 0.6


class _Token(NamedTuple):
    """A token with dependents has a `key`, which they reference as their `head_key`."""

    form: str
    lemma: str
    tag: str
    relation: str
    head_key: str | None
    key: str = ""


def write_sample(path: Path, sentence_count: int = 4_000) -> None:
    """Write the corpus to `path` as CoNLL-U with UD labels. The output is deterministic."""
    lines = ["# newdoc id = model-written-sample"]
    for tokens in _generate_sentences(sentence_count):
        token_ids = {token.key: token_id for token_id, token in enumerate(tokens, 1)}
        for token_id, (form, lemma, tag, relation, head_key, _) in enumerate(tokens, 1):
            head_id = token_ids[head_key] if head_key else 0
            lines.append(f"{token_id}\t{form}\t{lemma}\t{tag}\t_\t_\t{head_id}\t{relation}\t_\t_")
        lines.append("")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


def write_sample_text(path: Path, sentence_count: int = 4_000) -> None:
    """Write the sentences of `write_sample` to `path` as raw text, one per line."""
    lines = []
    for *words, period in _generate_sentences(sentence_count):
        lines.append(" ".join(word.form for word in words).capitalize() + period.form)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


def _generate_sentences(count: int) -> list[list[_Token]]:
    scenes = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))["scene"]
    rng = random.Random(0)
    return [_generate_sentence(rng.choice(scenes), rng) for _ in range(count)]


def _make_lemma_token(lemma: str, tag: str, relation: str, head_key: str, key: str = "") -> _Token:
    return _Token(lemma, lemma, tag, relation, head_key, key)


def _generate_sentence(scene: dict[str, Any], rng: random.Random) -> list[_Token]:
    """Generate a sentence such as "the fast runner wins the race in the arena", or its passive."""

    def sample_phrase(
        role: str, relation: str, modifier: _Token | None, preposition: str = ""
    ) -> list[_Token]:
        """Generate a noun phrase whose head is drawn from `scene[role]`."""
        noun = rng.choice(scene[role])
        tokens = [_make_lemma_token(preposition, "ADP", "case", role)] if preposition else []
        tokens.append(_make_lemma_token("the", "DET", "det", role))
        if modifier and rng.random() < _MODIFIER_PROBABILITY:
            tokens.append(modifier)
        return [*tokens, _make_lemma_token(noun, "NOUN", relation, "verb", key=role)]

    subject_adjectives, object_adjectives = scene["adjectives"]
    subject_modifier = _make_lemma_token(rng.choice(subject_adjectives), "ADJ", "amod", "subjects")
    object_modifier = _make_lemma_token(rng.choice(object_adjectives), "ADJ", "amod", "objects")
    if rng.random() < _COMPOUND_SUBJECT_PROBABILITY:
        subject_modifier = _make_lemma_token(rng.choice(scene["places"]), "NOUN", "compound", "subjects")
    lemma, present, participle = rng.choice(scene["verbs"]).split()
    if rng.random() < _PASSIVE_PROBABILITY:
        clause = [
            *sample_phrase("objects", "nsubj:pass", object_modifier),
            _Token("was", "be", "AUX", "aux:pass", "verb"),
            _Token(participle, lemma, "VERB", "root", head_key=None, key="verb"),
            *sample_phrase("subjects", "obl:agent", subject_modifier, "by"),
        ]
    else:
        clause = [
            *sample_phrase("subjects", "nsubj", subject_modifier),
            _Token(present, lemma, "VERB", "root", head_key=None, key="verb"),
            *sample_phrase("objects", "obj", object_modifier),
        ]
    if rng.random() < _LOCATION_PROBABILITY:
        clause += sample_phrase("places", "obl", None, "in")
    return [*clause, _make_lemma_token(".", "PUNCT", "punct", "verb")]
