"""Settings that several methods share."""

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    """A table of a recipe. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Vocabulary(Section):
    """The maximum word count for each POS. `include` adds further words, each as "lemma/POS"."""

    nouns: int = Field(ge=1)
    verbs: int = Field(ge=1)
    adjectives: int = Field(0, ge=0)
    least_count: int = Field(2, ge=1)
    include: tuple[str, ...] = ()
