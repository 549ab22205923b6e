"""The parser's output for a batch of texts, as flat columns."""

from dataclasses import dataclass

from polyad.arrays import Array, Floats, Ints
from polyad.reading.parser.labels import LABELS, TAGS, UPOS

# A parse with a lower confidence gets a warning.
LOW_CONFIDENCE_THRESHOLD = 0.9


@dataclass(frozen=True, eq=False)
class Parses:
    """Texts hold sentences, which hold tokens. Each sentence is one tree, and an empty text has no sentence."""

    words: list[str]  # the strings that `form` and `lemma` index

    text_starts: Ints  # (texts + 1,): each text's first sentence
    target_tokens: Ints  # (texts,): each text's target token, or -1

    sentence_starts: Ints  # (sentences + 1,): each sentence's first token
    confidence: Floats  # (sentences,): the probability that the main verb and its roles are correct

    form: Ints  # (tokens,), like the rest
    lemma: Ints
    upos: Ints  # index into UPOS
    tag: Ints  # in TAGS
    label: Ints  # in LABELS
    head: Ints  # the offset to the head, and 0 for the root
    start: Ints  # the token is text[start:end]
    end: Ints
    space_after: Array

    @property
    def doubtful(self) -> Array:
        """(sentences,): whether the confidence is below LOW_CONFIDENCE_THRESHOLD."""
        return self.confidence < LOW_CONFIDENCE_THRESHOLD

    def rows(self, sentence: int) -> list[tuple[str, str, str, str, int, str]]:
        """Return the CoNLL-U rows of `sentence`: form, lemma, UPOS, tag, head (1-based; 0 for the root) and label."""
        start, stop = self.sentence_starts[sentence : sentence + 2].tolist()
        return [
            (
                self.words[self.form[token]],
                self.words[self.lemma[token]],
                UPOS[self.upos[token]],
                TAGS[self.tag[token]],
                token + int(self.head[token]) - start + 1 if self.head[token] else 0,
                LABELS[self.label[token]],
            )
            for token in range(start, stop)
        ]
