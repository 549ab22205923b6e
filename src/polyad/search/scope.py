"""Select the events of a search or a study by document, by status, and by the words in their roles."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from polyad.arrays import Array, Ints
from polyad.errors import SettingsError
from polyad.search.aliases import Aliases, apply_aliases, read_aliases
from polyad.search.external_metadata import Metadata, attach_metadata
from polyad.search.index import ABSENT, PARTICIPANTS, STATUSES, EventIndex
from polyad.search.index_cache import open_index
from polyad.search.metadata_filter import Where, filter_documents
from polyad.search.word_matching import find_lemma_ids, list_suggestions, match_word
from polyad.utils.parallel import Workers

if TYPE_CHECKING:
    from polyad.corpus.inputs import Inputs

Words: TypeAlias = str | Iterable[str] | None
Prepositions: TypeAlias = Words | Mapping[str, Words]

MAX_WORDS = 100
MAX_CHARACTERS = 200
NAMED_ROLES = ("verb", *PARTICIPANTS)  # any other role is a preposition


def validate_words(words: Words, label: str) -> list[str]:
    """Return one word or an iterable of words as a list. `label` names the parameter in error messages."""
    if words is None:
        return []
    is_scalar = isinstance(words, str | bytes | os.PathLike) or not isinstance(words, Iterable)
    values = [words] if is_scalar else list(words)
    if invalid := [value for value in values if not isinstance(value, str)]:
        raise SettingsError(f"The {label} must be a string or a list of strings, got {invalid[0]!r}.")
    texts = [str(value) for value in values]
    if not all(text.strip() for text in texts):
        raise SettingsError(f"The {label} is empty. Give a word, or omit it to match any.")
    if len(texts) > MAX_WORDS or any(len(text) > MAX_CHARACTERS for text in texts):
        raise SettingsError(f"The {label} accepts at most {MAX_WORDS} words of {MAX_CHARACTERS} characters.")
    return texts


def parse_roles(preposition: Prepositions = None, **roles: Words) -> dict[str, list[str]]:
    """Map each specified role to its words. A preposition is also a role, and without words it matches any noun."""
    words_by_role = {role: texts for role, words in roles.items() if (texts := validate_words(words, role))}
    for name, nouns in _parse_prepositions(preposition):
        (word,) = validate_words(name, "preposition")
        role = word.strip().lower()
        words_by_role.setdefault(role, []).extend(validate_words(nouns, f"noun after {name!r}"))
    return words_by_role


def _parse_prepositions(prepositions: Prepositions) -> list[tuple[str, Words]]:
    """Return (preposition, nouns) pairs from a dict, or from "against", "against the king" or "out of=town"."""
    if isinstance(prepositions, Mapping):
        return list(prepositions.items())
    texts = validate_words(prepositions, "preposition")
    phrases = (text.strip().split("=" if "=" in text else None, maxsplit=1) for text in texts)
    return [(name, nouns) for name, *nouns in phrases]


def get_role_pos(role: str) -> str:
    return "verb" if role == "verb" else "noun"


@dataclass(frozen=True)
class RoleQuery:
    """The constraint on one role."""

    lemmas: list[str]
    fillers: Array  # a mask over filler ids
    warnings: list[str]  # one for each word that is missing from the corpus


@dataclass(frozen=True)
class Scope:
    """An index, restricted to selected documents and statuses."""

    index: EventIndex
    document_mask: Array
    statuses: list[str]

    @classmethod
    def from_corpus(
        cls, corpus: "Inputs | EventIndex", where: Where, aliases: Aliases, status: Words, metadata: Metadata
    ) -> "Scope":
        """Open the index of `corpus` and apply the filters, which are as in `search`."""
        requested = {name.strip().lower() for name in validate_words(status, "status")} or {"all"}
        if invalid := requested - {*STATUSES, "all"}:
            raise SettingsError(f"status must be {', '.join(STATUSES)} or all, got {min(invalid)!r}.")
        name_by_alias = read_aliases(aliases)
        index = apply_aliases(attach_metadata(open_index(corpus, Workers()), metadata), name_by_alias)
        statuses = [name for name in STATUSES if name in requested or "all" in requested]
        return cls(index, filter_documents(index.documents, where), statuses)

    def is_included(self, documents: Ints, statuses: Ints) -> Array:
        """Return whether each pair of a document id and a status code is in scope."""
        mask: Array = np.array([name in self.statuses for name in STATUSES])[statuses]
        return mask if self.document_mask.all() else mask & self.document_mask[documents]

    def build_query(self, role: str, words: list[str]) -> RoleQuery:
        """Match `words` against the fillers of `role`. If `words` is empty, every filler matches."""
        index, pos = self.index, get_role_pos(role)
        warnings = [] if is_role(index, role) else [_describe_missing_word(index, role, "preposition")]
        filler_mask = np.full(len(index.filler_lemma_ids), not words)
        filler_mask[ABSENT] = False
        lemmas: list[str] = []
        for word in words:
            match = match_word(index, word, pos)
            filler_mask |= match.fillers
            lemmas += match.lemmas
            if not match.fillers.any():
                warnings.append(_describe_missing_word(index, word, pos))
        return RoleQuery(list(dict.fromkeys(lemmas)), filler_mask, warnings)

    def find_events(self, filler_masks: Mapping[str, Array]) -> Ints:
        """Return the sorted ids of the events in scope whose filler in each role is in that role's mask."""
        index = self.index
        events = None  # unrestricted until the first role is applied
        for role, filler_mask in filler_masks.items():
            if role not in NAMED_ROLES:
                argument_events, nouns = find_prepositional_arguments(index, role)
                matches = np.unique(argument_events[filler_mask[nouns]])
                events = matches if events is None else np.intersect1d(events, matches, assume_unique=True)
            elif events is None:
                events = np.flatnonzero(filler_mask[index.read_column(role)])
            else:
                events = events[filler_mask[index.read_column(role)[events]]]
        documents, statuses = index.read_column("document"), index.read_column("status")
        if events is None:
            return np.flatnonzero(self.is_included(documents, statuses))
        return events[self.is_included(documents[events], statuses[events])]

    def count_pronoun_misses(self, filler_masks: Mapping[str, Array]) -> dict[str, int]:
        """Count, for each noun role, the events that fail to match only because a pronoun fills that role."""
        is_pronoun = self.index.is_pronoun[self.index.filler_lemma_ids]
        return {
            role: len(self.find_events({**filler_masks, role: is_pronoun & ~filler_mask}))
            for role, filler_mask in filler_masks.items()
            if role != "verb"
        }


def find_prepositional_arguments(index: EventIndex, preposition: str) -> tuple[Ints, Ints]:
    """Return the event id and the noun's filler id for each occurrence of `preposition`, in event order."""
    is_preposition = match_word(index, preposition, "preposition").fillers
    rows = np.flatnonzero(is_preposition[index.read_column("argument_preposition")])
    return index.read_column("argument_event")[rows], index.read_column("argument_noun")[rows]


def get_role_fillers(index: EventIndex, role: str, events: Ints) -> tuple[Ints, Ints]:
    """Return aligned event and filler ids for `role` in `events`. A preposition has any number per event."""
    if role in NAMED_ROLES:
        return events, index.read_column(role)[events]
    argument_events, nouns = find_prepositional_arguments(index, role)
    keep_mask = np.isin(argument_events, events)
    return argument_events[keep_mask], nouns[keep_mask]


def is_role(index: EventIndex, name: str) -> bool:
    return name in NAMED_ROLES or len(find_lemma_ids(index, [name], ["preposition"])) > 0


def describe_pronouns(counts_by_role: Mapping[str, int]) -> list[str]:
    """Return a warning for each role with a nonzero count of events that were excluded for having a pronoun."""
    warnings = []
    for role, count in counts_by_role.items():
        if count:
            position = f"as {role}" if role in NAMED_ROLES else f"after {role!r}"
            warnings.append(f"Left out {count:,} event{'s' * (count > 1)} with a pronoun {position}.")
    return warnings


def _describe_missing_word(index: EventIndex, word: str, pos: str) -> str:
    message = f"No event of this corpus has the {pos} {word!r}."
    if "*" in word:
        message += " There are no wildcards: a word matches all its forms."
    if suggestions := list_suggestions(index, word, pos):
        message += f" Try: {', '.join(suggestions)}."
    return message
