"""Label schemes: TOML files that map a treebank's relations, tags and function words to `vocabulary`."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from polyad.arrays import Array, Ints
from polyad.errors import InputError, SettingsError
from polyad.reading.roles.vocabulary import Implication, Pos, Role, WordClass

# In order of priority, for a file that two schemes match equally well.
BUILT_IN_SCHEMES = {
    name: Path(__file__).with_name("schemes") / f"{name}.toml"
    for name in ("spacy", "ud", "tiger", "wacky", "candc")
}
MIN_LABEL_COVERAGE = 0.8
PUNCTUATION_LEMMA = "--"  # German parsers' lemma for all punctuation, which is then classified by form
_RULE_PATTERN = re.compile(r"(\S+)(?: if (\S+))?(?: under (\S+))?")


class Tagging(NamedTuple):
    """The fourth to sixth columns of CoNLL-U."""

    pos: str
    tag: str
    features: str


class Traits(NamedTuple):
    """The classification of words by a scheme. Each array is (words,)."""

    pos_ids: Ints
    classes: Ints  # WordClass mask
    open_implications: Ints  # Implication for a dependent infinitive or gerund
    closed_implications: Ints  # Implication for a dependent finite clause


class ClassMembers(NamedTuple):
    lemmas: Sequence[str] = ()
    forms: Sequence[str] = ()
    tags: Sequence[str] = ()
    features: Sequence[str] = ()
    unless: Sequence[str] = ()  # POS tags or feature names that disable `features`


@dataclass(frozen=True)
class Condition:
    """A disjunction of parts of speech, word classes and tags. An empty condition matches every word."""

    names: tuple[str, ...]

    def match_words(self, traits: Traits, taggings: Sequence[Tagging], tagging_ids: Ints) -> Array:
        tags = {name for name in self.names if not name.islower()}
        is_tagged = [not self.names or row.pos in tags or row.tag in tags for row in taggings]
        matches: Array = np.array(is_tagged, bool)[tagging_ids]
        for name in (name.upper() for name in self.names if name.islower()):
            if name in Pos.__members__:
                matches |= traits.pos_ids == Pos[name]
            else:
                matches |= traits.classes & WordClass[name] != 0
        return matches


@dataclass(frozen=True)
class Rule:
    """An entry such as "NMOD if adjective under noun"."""

    label: str
    role: int
    dependent: Condition
    head: Condition


@dataclass(frozen=True)
class Scheme:
    name: str
    roles: dict[str, int]
    pos_ids: dict[str, int]  # by tag
    word_classes: dict[int, ClassMembers]
    rules: tuple[Rule, ...]
    open_implications: dict[str, int]  # by lemma, as in Traits
    closed_implications: dict[str, int]

    def get_default_role(self, label: str) -> int | None:
        """Return the role of a token with `label` that matches no rule, or None if `label` is unknown."""
        return self.roles.get(self._normalize_label(label))

    def get_rules(self, label: str) -> list[Rule]:
        return [rule for rule in self.rules if rule.label == self._normalize_label(label)]

    def _normalize_label(self, label: str) -> str:
        label = label.strip().lower()
        return label if label in self.roles else label.partition(":")[0]

    def classify(
        self, lemmas: Sequence[str], taggings: Sequence[Tagging], tagging_ids: Ints, forms: Sequence[str] = ()
    ) -> Traits:
        """Classify words. Word i has the lower-case `lemmas[i]`, `taggings[tagging_ids[i]]` and `forms[i]`."""

        def map_lemmas(table: dict[str, int]) -> Ints:
            return np.fromiter(map(table.get, lemmas, repeat(0)), np.int64, len(lemmas))

        for tagging in taggings:
            if tagging not in self._tagging_cache:
                self._tagging_cache[tagging] = self._classify_tagging(*tagging)
        rows = np.array([self._tagging_cache[tagging] for tagging in taggings], np.int64).reshape(-1, 2)
        pos_ids, classes = rows[tagging_ids].T
        classes[: len(forms)] |= np.fromiter(map(self._form_classes.get, forms, repeat(0)), np.int64)
        implications = map_lemmas(self.open_implications), map_lemmas(self.closed_implications)
        return Traits(pos_ids, classes | map_lemmas(self._lemma_classes), *implications)

    def _classify_tagging(self, pos: str, tag: str, features: str) -> tuple[int, int]:
        """Return the Pos and the WordClass mask. If `pos` or `tag` is empty, the other replaces it."""
        pos, tag = (tag if pos in ("", "_") else pos), (pos if tag in ("", "_") else tag)
        pairs, names = set(), {pos}
        for name, _, values in (feature.partition("=") for feature in features.split("|")):
            # A feature can have several values, as in PronType=Dem,Rel.
            pairs |= {f"{name}={value}" for value in values.split(",")} if values else {name}
            names.add(name)
        classes = 0
        for word_class, members in self.word_classes.items():
            has_features = any(pairs.issuperset(required.split("|")) for required in members.features)
            if tag in members.tags or (has_features and names.isdisjoint(members.unless)):
                classes |= word_class
        return self.pos_ids.get(pos.upper(), 0), classes

    @cached_property
    def _tagging_cache(self) -> dict[Tagging, tuple[int, int]]:
        return {}

    @cached_property
    def _lemma_classes(self) -> dict[str, int]:
        return self._index_members("lemmas")

    @cached_property
    def _form_classes(self) -> dict[str, int]:
        return self._index_members("forms")

    def _index_members(self, field_name: str) -> dict[str, int]:
        """Return the WordClass mask of each word in the field `field_name` of ClassMembers."""
        classes: dict[str, int] = {}
        for word_class, members in self.word_classes.items():
            for word in map(str.lower, getattr(members, field_name)):
                classes[word] = classes.get(word, 0) | word_class
        return classes


def load_scheme(name: str | Path) -> Scheme:
    """Load a built-in scheme by name, or a user's scheme by path."""
    if str(name) in BUILT_IN_SCHEMES:
        return _load_built_in(str(name))
    from polyad.reading.roles.scheme_file import read_scheme_file  # imports Pydantic, which is slow

    return _build_scheme(str(name), read_scheme_file(Path(name), list(BUILT_IN_SCHEMES)))


@cache
def _load_built_in(name: str) -> Scheme:
    return _build_scheme(name, tomllib.loads(BUILT_IN_SCHEMES[name].read_text(encoding="utf-8")))


def _build_scheme(name: str, tables: dict[str, Any]) -> Scheme:
    base = _load_built_in(tables["extends"]) if tables.get("extends") else Scheme("", {}, {}, {}, (), {}, {})

    def parse_enum(enum_type: type[IntEnum], term: str) -> int:
        if term.upper() not in enum_type.__members__:
            allowed = ", ".join(enum_type.__members__).lower()
            raise SettingsError(f"{name}: {term!r} means nothing here. It must be one of: {allowed}.")
        return enum_type[term.upper()].value

    def parse_condition(text: str | None) -> Condition:
        terms = tuple(text.split("|")) if text else ()
        for term in filter(str.islower, terms):
            if term.upper() not in Pos.__members__ and term.upper() not in WordClass.__members__:
                allowed = ", ".join([*Pos.__members__, *WordClass.__members__]).lower()
                raise SettingsError(f"{name}: {term!r} is neither an upper-case tag nor one of: {allowed}.")
        return Condition(terms)

    def parse_implications(table: str) -> dict[str, int]:
        entries = [(parse_enum(Implication, term), lemmas) for term, lemmas in tables.get(table, {}).items()]
        return {lemma.lower(): value for value, lemmas in entries for lemma in _split_members(lemmas)}

    roles: dict[str, int] = {}
    rules = []
    for role, entries in tables.get("relations", {}).items():
        for entry in entries:
            if not (match := _RULE_PATTERN.fullmatch(" ".join(entry.split()))):
                raise SettingsError(f"{name}: expected LABEL or LABEL if WHAT under WHAT, got {entry!r}.")
            label, dependent, head = match[1].lower(), match[2], match[3]
            if dependent or head:
                rules.append(Rule(label, parse_enum(Role, role), *map(parse_condition, (dependent, head))))
            else:
                roles[label] = parse_enum(Role, role)
    roles = {rule.label: Role.OTHER.value for rule in rules} | roles
    pos_ids = {
        tag.upper(): parse_enum(Pos, pos) for pos, tags in tables.get("kinds", {}).items() for tag in tags
    }
    word_classes = {
        parse_enum(WordClass, term): ClassMembers(**{key: _split_members(members[key]) for key in members})
        for term, members in tables.get("words", {}).items()
    }
    return Scheme(
        name=Path(name).stem,
        roles=roles or base.roles,
        pos_ids=pos_ids or base.pos_ids,
        word_classes=base.word_classes | word_classes,
        rules=tuple(rules) if roles else base.rules,
        open_implications=base.open_implications | parse_implications("with_infinitive"),
        closed_implications=base.closed_implications | parse_implications("with_clause"),
    )


def _split_members(members: str | list[str]) -> list[str]:
    """Split `members` if it is one string, which is easier to write and much faster to parse than a long list."""
    return members.split() if isinstance(members, str) else members


@cache
def load_built_in_schemes() -> list[Scheme]:
    return [load_scheme(name) for name in BUILT_IN_SCHEMES]


def detect_scheme(label_counts: Counter[str], candidates: Iterable[Scheme], source_name: str) -> Scheme:
    """Return the first of `candidates` that recognizes the most labels. `source_name` is for the error message."""

    def count_matches(scheme: Scheme) -> tuple[int, int]:
        """Count the recognized labels, and as a tie-breaker those recognized with their subtype, such as acl:relcl."""
        return (
            sum(count for label, count in label_counts.items() if scheme.get_default_role(label) is not None),
            sum(count for label, count in label_counts.items() if label.lower() in scheme.roles),
        )

    best_scheme = max(candidates, key=count_matches)
    if count_matches(best_scheme)[0] < MIN_LABEL_COVERAGE * label_counts.total():
        examples = ", ".join(label[:20] for label, _ in label_counts.most_common(12))
        raise InputError(
            f"{source_name}: its relation labels ({examples}) match no scheme. "
            f"Name one with --scheme: {', '.join(BUILT_IN_SCHEMES)}, or a TOML file of your own (docs/schemes.md)."
        )
    return best_scheme
