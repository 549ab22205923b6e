"""A phrase with explicit roles."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from polyad.errors import PhraseError

CLAUSE_ROLES = ("subject", "verb", "recipient", "object")
NOUN_ROLES = ("adjective", "modifier", "noun")


@dataclass(frozen=True, kw_only=True, repr=False)
class Phrase:
    """A clause or a noun phrase with its roles named, so that nothing is left to a parser.

    Any role may be left out. A word may be inflected, and one may be marked, as in "*pasta*".

    Attributes:
        subject, recipient, object: of a clause. Each is a noun, a noun phrase such as "the old man", or a Phrase.
        verb: the head of a clause.
        adjective: of a noun phrase.
        modifier: the first noun of a compound, such as "tax" in "tax charge".
        noun: the head of a noun phrase. For a further adjective, nest a Phrase here.
        prepositions: the noun or Phrase after each preposition.

    Raises:
        PhraseError: if it has no role, a role that is not text, or roles of both a clause and a noun phrase.

    >>> Phrase(verb="cook", object=Phrase(adjective="fresh", noun="pasta"), prepositions={"in": "pot"})
    Phrase(verb='cook', object=Phrase(adjective='fresh', noun='pasta'), prepositions={'in': 'pot'})
    """

    subject: str | Phrase | None = None
    verb: str | None = None
    recipient: str | Phrase | None = None
    object: str | Phrase | None = None
    adjective: str | None = None
    modifier: str | None = None
    noun: str | Phrase | None = None
    prepositions: Mapping[str, str | Phrase] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        values = self.roles()
        if not isinstance(self.prepositions, Mapping):
            raise PhraseError(
                f'prepositions takes a dict such as {{"in": "pot"}}, not {self.prepositions!r}.'
            )
        if not values:
            raise PhraseError('A Phrase needs at least one role, as in Phrase(noun="dog").')
        if values.keys() & CLAUSE_ROLES and values.keys() & NOUN_ROLES:
            raise PhraseError(
                "A Phrase is a clause or a noun phrase, not both. Nest the noun phrase, as in "
                'Phrase(verb="cook", object=Phrase(adjective="fresh", noun="pasta")).'
            )
        for role, value in (*values.items(), *self.prepositions.items()):
            is_nested = role not in ("verb", "adjective", "modifier") and isinstance(value, Phrase)
            if not (is_nested or isinstance(value, str)):
                raise PhraseError(f"The {role} of a Phrase must be a word, not {value!r}.")

    def roles(self) -> dict[str, str | Phrase]:
        """Return the filled roles in surface order, without the prepositions."""
        return {
            role: value for role in CLAUSE_ROLES + NOUN_ROLES if (value := getattr(self, role)) is not None
        }

    def __str__(self) -> str:
        phrases = (f"{preposition} {noun}" for preposition, noun in self.prepositions.items())
        return " ".join([*map(str, self.roles().values()), *phrases])

    def __repr__(self) -> str:
        values: dict[str, object] = {**self.roles()}
        if self.prepositions:
            values["prepositions"] = dict(self.prepositions)
        return f"Phrase({', '.join(f'{role}={value!r}' for role, value in values.items())})"
