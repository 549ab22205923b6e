"""The weights that mix the default model's learned parts. training/recipes/default.toml says what each one does."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, kw_only=True)
class Weights:
    """A weight left at its default here leaves its part out, or unchanged."""

    # How much a word counts.
    frequent: float = 1e6
    verb: float = 1.0
    pronoun: float = 0.0
    unknown: float = 1.0
    name_spelling: float = 0.0
    # How much a dependent counts, with all that is under it.
    subject: float = 1.0
    lone_subject: float = 1.0
    relative_subject: float = 1.0
    adjective: float = 1.0
    modifier: float = 1.0
    adverb: float = 1.0
    preposition: float = 1.0
    complement: float = 1.0
    negation: float = 1.0
    number: float = 0.0
    relative: float = 1.0
    relative_prediction: float = 0.0
    # Who does what.
    subject_role: float = 0.0
    object_role: float = 0.0
    recipient_role: float = 0.0
    preposition_role: float = 0.0
    negation_role: float = 0.0
    lone_role: float = 1.0
    nested_role: float = 0.0
    modifier_role: float = 0.0
    binding: float = 0.0
    # In a long sentence.
    long_at: float = 1e9
    long_frequent: float = 1.0
    long_verb: float = 1.0
    long_others: float = 1.0
    long_roles: float = 1.0
    # Senses.
    near: float = 0.0
    far: float = 0.0
    sense: float = 0.0
    noun_sense: float = 0.0
    marked_sense: float = 0.0
    marked_context: float = 0.0
    linear_sense: float = 0.0
    # The kind of event, and how well a verb suits its nouns.
    frame: float = 0.0
    frame_temperature: float = 1.0
    fit_subject: float = 0.0
    fit_object: float = 0.0
    fit_both: float = 0.0
    fit_offset: float = 0.0
    # Plausibility.
    frequency: float = 0.0
    role_share: float = 1.0
    misfit: float = 0.0
    enough: float = 0.0
    together: float = 1.0
    order: float = 0.0
    event_order: float = 0.0
    related: float = 0.0
    related_most: float = 1.0
    related_to_event: float = 0.0
    related_doer: float = 0.0
    related_conjunct: float = 0.0
    misplaced: float = 0.0
    misplaced_from: float = 0.0
    alike: float = 0.0
    alike_from: float = 0.0
    filler_related: float = 0.0
    filler_frequency: float = 0.0
    # Substitutes.
    substitute_sense: float = 0.0
    substitute_synonym: float = 0.0
    substitute_fit: float = 0.0
    substitute_most: float = 0.0
    substitute_topic: float = 0.0
    substitute_rarity: float = 0.0

    def for_fillers(self) -> "Weights":
        """With less of the bonus for related nouns, which would offer "dog bites puppy", and more for common ones."""
        return replace(
            self,
            related=self.filler_related * self.related,
            related_to_event=self.filler_related * self.related_to_event,
            frequency=self.frequency + self.filler_frequency,
        )

    def multilinear(self) -> "Weights":
        """Without the parts that a word's tensor cannot hold, since they look beyond its own arguments."""
        subject = (self.subject + self.lone_subject) / 2
        return replace(
            self,
            name_spelling=0.0,
            pronoun=0.0,
            number=0.0,
            frame=0.0,
            nested_role=0.0,
            modifier_role=0.0,
            binding=0.0,
            unknown=1.0,
            lone_role=1.0,
            long_at=Weights.long_at,
            subject=subject,
            lone_subject=subject,
            relative_subject=subject,
        )
