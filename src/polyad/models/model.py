"""`Model`, the query interface: a lexicon for parsing phrases, and a composition for encoding them."""

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from polyad.arrays import Floats
from polyad.errors import PhraseError, SettingsError, UnsupportedError
from polyad.grammar.forest import Forest
from polyad.grammar.lexicon import Lexicon, normalize_form, normalize_user_input
from polyad.grammar.parsed_batch import ParsedBatch
from polyad.grammar.phrase import Phrase
from polyad.grammar.rendering import Drawing
from polyad.grammar.sentence import Sentence
from polyad.grammar.structure import PARTS_OF_SPEECH, Node
from polyad.models import batches, plausibility_scoring, score_warnings
from polyad.models.batches import Scores
from polyad.models.composition import NO_PLAUSIBILITY_MESSAGE, Composition, Records
from polyad.models.plausibility_scoring import Completions, WordFits
from polyad.models.protocols import EmbeddingModel, PlausibilityModel, SenseModel, TensorModel
from polyad.models.ranking import Ranked, Ranker, find_top_scores
from polyad.models.sense_records import list_senses, rank_senses
from polyad.models.serialization import BUNDLED_MODEL_DIRECTORY, read_model, write_model
from polyad.reading.inputs.dispatch import PhraseLike, list_roles_and_lemmas, parse_phrase, parse_phrases
from polyad.reading.inputs.from_text import parse_text
from polyad.reading.inputs.lookup import UnknownWordPolicy, reject_unknown_words
from polyad.reading.inputs.targets import strip_emphasis
from polyad.utils.paths import as_path
from polyad.utils.spacy_pipelines import resolve_pipeline

if TYPE_CHECKING:
    from polyad.grammar.wiring import AnyTensor

Batch: TypeAlias = Iterable[PhraseLike] | ParsedBatch
_logger = logging.getLogger("polyad")


def load(
    path: str | os.PathLike[str] | None = None, *, spacy_model: str | os.PathLike[str] | None = None
) -> "Model":
    """Load a model.

    Args:
        path: the model directory. Defaults to the bundled English model.
        spacy_model: the spaCy pipeline that parses input strings, by name or directory. By default, English
            is parsed by the bundled parser, and another language by the pipeline that parsed the model's corpus.

    Returns:
        The Model.

    Raises:
        ModelError: if the directory is missing, damaged or in a newer format, or its composition is not registered.
        SettingsError: if `spacy_model` is not installed.

    >>> load().read("The chef is cooking pasta.")
    [('subject', 'chef'), ('verb', 'cook'), ('object', 'pasta')]
    """
    directory = BUNDLED_MODEL_DIRECTORY if path is None else as_path(path)
    return attach_pipeline(Model(*read_model(directory)), spacy_model)


def attach_pipeline(model: "Model", spacy_model: str | os.PathLike[str] | None = None) -> "Model":
    """Return a copy of `model` that parses with `spacy_model`, or else with its training corpus's pipeline."""
    if spacy_model is not None:
        pipeline, _ = resolve_pipeline(os.fspath(spacy_model))
    elif isinstance(model.about.get("spacy_model"), str) and not model.lexicon.is_english:
        pipeline = model.about["spacy_model"]
    else:
        return model
    return replace(model, lexicon=replace(model.lexicon, pipeline=pipeline))


def as_model(model: "Model | str | os.PathLike[str] | None") -> "Model":
    """Return `model` if it is a Model, and otherwise load it. None selects the bundled model."""
    return model if isinstance(model, Model) else load(model)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained model: `polyad.load` loads one and `polyad.train` creates one.

    A *phrase* is a string, a `Phrase` or a parsed sentence. In a single query, one word may be marked as the target, as
    in "she *ran* the company"; the query then concerns that word in its sentence.

    A *batch* method, such as `encodings`, takes a list of phrases or a column of a table. Its strings are plain text,
    in which asterisks mark a target only with `marks=True`. It raises no error for a single row: it returns `Scores`,
    with a value and a status for each. The other methods share these errors:

    Raises:
        PhraseError: if a phrase cannot be parsed.
        UnknownWordError: if it has a required word that is not in the lexicon. The message suggests spellings.
        UnsupportedError: if the model does not support the query, or cannot compose the phrase.
        SettingsError: if `k` is not a positive integer.

    Attributes:
        lexicon: the words and their forms.
        composition: the composition function, with the learned arrays.
        about: the recipe, settings, seed, corpus and training report.

    >>> model = load()
    >>> model.similarity("she *ran* the company", "manage") > model.similarity("she *ran* the marathon", "manage")
    True
    """

    lexicon: Lexicon
    composition: Composition
    about: dict[str, Any]

    def __repr__(self) -> str:
        sizes = ", ".join(f"{len(words):,} {pos}s" for pos, words in self.lexicon.words.items())
        return f"<Polyad model ({self.about.get('recipe')}): {sizes}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle copies of the parts without their caches, for other processes and scikit-learn."""
        return Model, (replace(self.lexicon), replace(self.composition), self.about)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a directory, atomically.

        Args:
            path: the directory. If it exists, it must be empty or contain an earlier model, which is replaced.

        Raises:
            OutputError: if the directory contains anything else, or cannot be written.
            ModelError: if the composition is external and not registered.
        """
        write_model(as_path(path), self.lexicon, self.composition, self.about)

    # Parsing

    def read(self, phrase: PhraseLike) -> list[tuple[str, str]]:
        """Parse a phrase into roles and lemmas.

        Returns:
            (role, lemma) for each content word, in active-voice order. The head's role is its part of speech.

        >>> load().read("The man was bitten by a dog.")
        [('subject', 'dog'), ('verb', 'bite'), ('object', 'man')]
        """
        return list_roles_and_lemmas(self._parse_leniently(phrase), self.lexicon)

    def doubt(self, phrase: PhraseLike) -> str | None:
        """Check the parser's confidence in a string.

        Returns:
            None above the confidence threshold. Otherwise a warning with the confidence and the two best parses.

        >>> load().doubt("The chef cooked the pasta.") is None
        True
        """
        batch = parse_phrases([phrase], self.lexicon, unknown_word_policy=UnknownWordPolicy.KEEP)
        return str(batch.low_confidence_warnings[0]) if batch.low_confidence_warnings else None

    def parse(self, text: str) -> Sentence:
        """Parse a string once, for any number of queries.

        In a parsed sentence, the default recipe's models treat an unknown word as an average word. In a
        string, they report it as a possible misspelling.

        Returns:
            The sentence, which is accepted wherever a string is.

        >>> load().parse("The zorblat ate my sandwich.")
        <Sentence 'The zorblat ate my sandwich .'>
        """
        return parse_text(text, self.lexicon)

    def unused(self, sentence: PhraseLike) -> list[str]:
        """List the content words of a sentence that are not in the lexicon.

        Returns:
            Their surface forms, in order.

        >>> load().unused("The zorblat ate my sandwich.")
        ['zorblat']
        """
        forest = parse_phrases([sentence], self.lexicon, unknown_word_policy=UnknownWordPolicy.KEEP).forest
        rows = np.flatnonzero(forest.is_unknown())
        return [forest.get_form(row) for row in rows[np.argsort(forest.positions[rows])]]

    def readings(self, phrases: Batch, *, marks: bool = False) -> ParsedBatch:
        """Parse a batch once, for several queries.

        Returns:
            The parsed batch, which every batch method accepts instead of a list.

        >>> model = load()
        >>> batch = model.readings(["dog bites man", "chef cooks pasta"])
        >>> model.encodings(batch).values.shape, model.percentiles(batch).values.shape
        ((2, 513), (2,))
        """
        if isinstance(phrases, ParsedBatch):
            return phrases
        return parse_phrases(
            _prepare_batch(phrases, marks), self.lexicon, None, self.composition.unknown_word_policy
        )

    def tree(self, phrase: PhraseLike, expect: str | None = None) -> Node:
        """Parse a phrase into its tree of content words.

        Args:
            expect: "noun" or "verb", the part of speech required of an ambiguous string's head.

        Returns:
            The head, as a Node: its `kind`, its `word` id in the lexicon, and its (role, Node) `dependents`.

        >>> [role for role, _ in load().tree("dog bites man").dependents]
        ['subject', 'object']
        """
        return parse_phrase(phrase, self.lexicon, expect, self.composition.unknown_word_policy)

    # Vectors and similarity

    def encode(self, phrases: PhraseLike | Iterable[PhraseLike], *, marks: bool = False) -> Floats:
        """Encode each phrase, or its target word, as a vector.

        Args:
            phrases: one phrase or several. If any has no vector, its error is raised.
            marks: whether `*word*` marks a target in several strings, as it always does in one.

        Returns:
            (phrases, width) float32 unit vectors; (width,) for a single phrase.

        >>> load().encode(["dog bites man", "man bites dog"]).shape
        (2, 513)
        """
        if isinstance(phrases, PhraseLike):
            vector: Floats = self.encode([phrases], marks=True)[0]
            return vector
        return self.encodings(phrases, marks=marks).get_values_or_raise()

    def encodings(self, phrases: Batch, *, marks: bool = False) -> Scores:
        """Encode a batch like `encode`, without raising an error for a phrase that has no vector.

        Returns:
            Scores whose `values` are (phrases, width), with a row of NaN for such a phrase.

        Raises:
            UnsupportedError: if the model puts the phrases in different spaces, or the vectors would take over 8 GB.

        >>> load().encodings(["dog bites man", "..."]).statuses
        ['ok', 'The phrase is empty.']
        """
        batch = self.readings(phrases, marks=marks)
        return replace(batches.encode(self.composition, batch), notes=self._warn_on_unknown_words(batch))

    def similarity(self, a: PhraseLike, b: PhraseLike) -> float:
        """Compute the similarity of two phrases.

        Returns:
            The cosine of their vectors, from -1 to 1.

        >>> round(load().similarity("A dog bit the man.", "The man was bitten by a dog."), 3)
        1.0
        """
        return float(self.similarities([a], [b], marks=True).get_values_or_raise()[0])

    def similarities(self, a: Batch, b: Batch, *, marks: bool = False) -> Scores:
        """Compute the `similarity` of each phrase in `a` with the phrase at the same index in `b`.

        Returns:
            Scores with a value for each pair.

        Raises:
            PhraseError: if the lists differ in length.

        >>> load().similarities(["red car", "old man"], ["red car", "old man"]).values.round(3).tolist()
        [1.0, 1.0]
        """
        batch_a, batch_b = self.readings(a, marks=marks), self.readings(b, marks=marks)
        if batch_a.size != batch_b.size:
            raise PhraseError(f"The two lists must be equally long, got {batch_a.size} and {batch_b.size}.")
        warnings = score_warnings.merge_warnings(*map(self._warn_on_unknown_words, (batch_a, batch_b)))
        return replace(batches.compare(self.composition, batch_a, batch_b), notes=warnings)

    def neighbours(
        self, phrase: PhraseLike, among: Iterable[PhraseLike] | None = None, k: int = 10
    ) -> Ranked:
        """Find the most similar phrases.

        Args:
            among: the candidates, as plain text. Any that cannot be parsed is skipped, with a warning. By default,
                the model generates lemma phrases of the same construction.
            k: the number of results.

        Returns:
            (phrase, similarity) pairs, the most similar first.

        Raises:
            PhraseError: if none of `among` can be compared.

        >>> [text for text, _ in load().neighbours("dog bites man", ["chef cooks pasta", "hound attacks person"])]
        ['hound attacks person', 'chef cooks pasta']
        """
        if among is None:
            batch = self._parse_strictly([phrase], marks=True)
            batch.raise_first()
            return self._ranker.generate_neighbors(batch.forest, _validate_k(k))
        candidates = _as_list(among)
        query = self._parse_single(phrase)
        similarities = batches.compare_with_query(self.composition, query, self.readings(candidates))
        if not candidates:
            raise PhraseError("None of the phrases to choose from can be compared. There are none.")
        if errors := similarities.problems:
            error = errors[min(errors)]
            if len(errors) == len(candidates):
                raise PhraseError(f"None of the phrases to choose from can be compared. The first: {error}")
            _logger.warning("Left out %d of the phrases to choose from. The first: %s", len(errors), error)
        scores = similarities.values
        return [(str(candidates[i]), float(scores[i])) for i in find_top_scores(scores, _validate_k(k))]

    # Words in phrases

    def senses(self, phrase: PhraseLike, kind: str | None = None) -> Records:
        """List a word's senses, or disambiguate a word in a phrase.

        Args:
            phrase: a single word, or a phrase, in which the target word or else the head is disambiguated.
            kind: "noun", "verb", "adjective" or "adverb", for a word with several parts of speech.

        Returns:
            A dict for each sense: `word`, `kind`, the `sense` number, its `share` of the word's occurrences,
            `synonyms` and its typical `arguments`. In a phrase each also has a `weight`, and the highest is first.

        Raises:
            SettingsError: if `kind` is not a part of speech.

        >>> "operate" in [word for row in load().senses("run", "verb") for word in row["synonyms"]]
        True
        """
        if not isinstance(model := self.composition, SenseModel):
            raise UnsupportedError("This model has no senses. The default recipe's models can answer this.")
        if kind is not None and kind not in PARTS_OF_SPEECH:
            raise SettingsError(f"kind must be one of {', '.join(PARTS_OF_SPEECH)}, not {kind!r}.")
        if isinstance(phrase, str):
            form = normalize_user_input(phrase)
            if senses := list_senses(model, self.lexicon, form, [kind] if kind else PARTS_OF_SPEECH):
                return senses
            if form.isalpha():
                raise self.lexicon.make_unknown_word_error(form, kind)
        forest, row = self._ranker.find_target(phrase, kind)
        return rank_senses(model, self.lexicon, forest, [row])[0]

    def substitutes(
        self, phrase: PhraseLike, role: str | None = None, k: int = 10, among: Iterable[str] | None = None
    ) -> Ranked:
        """Rank the replacements for one word of a phrase by how well they preserve its meaning.

        Args:
            role: of the word to replace, such as "object". Defaults to the target word, or else the head.
                With a target word, this may name its part of speech.
            k: the number of results.
            among: rank only these candidates, skipping any that are not in the lexicon.

        Returns:
            (lemma, score) pairs, the best first.

        Raises:
            PhraseError: if the phrase has no word in that role.

        >>> [word for word, _ in load().substitutes("she *bought* a car", among=["eat", "purchase"])]
        ['purchase', 'eat']
        """
        candidates = None if among is None else map(str, _as_list(among))
        return self._ranker.rank_substitutes(phrase, role and role.lower(), _validate_k(k), candidates)

    def opposites(self, word: str, kind: str) -> list[str]:
        """List a word's antonyms and their synonyms. Only a default model trained with a wordnet has any.

        Args:
            kind: "noun", "verb", "adjective" or "adverb".

        Returns:
            Lemmas of that part of speech, the most frequent first. An unknown word has none.

        >>> "cold" in load().opposites("hot", "adjective")
        True
        """
        if not isinstance(self.composition, SenseModel) or kind not in self.lexicon.words:
            return []
        if (word_id := self.lexicon.find_exact(normalize_form(word), kind)) < 0:
            return []
        return [self.lexicon.words[kind][antonym] for antonym in self.composition.get_antonyms(kind, word_id)]

    # Plausibility

    def plausibility(self, phrase: PhraseLike) -> float:
        """Score how well a phrase's words fit each other, or how well its target word fits the others.

        Args:
            phrase: it may be partial, such as "chef cooks". A negated one is scored as its event.

        Returns:
            A score that is higher for a more plausible phrase. Its scale is arbitrary: see `percentile`.

        Raises:
            UnsupportedError: also if the phrase has no two words in a scorable relation.

        >>> model = load()
        >>> model.plausibility("chef cooks pasta") > model.plausibility("pasta cooks chef")
        True
        """
        return float(self.plausibilities([phrase], marks=True).get_values_or_raise()[0])

    def plausibilities(self, phrases: Batch, *, marks: bool = False) -> Scores:
        """Return the `plausibility` of each phrase, as Scores."""
        batch = self._parse_strictly(phrases, marks)
        return plausibility_scoring.score_phrases(self.composition, self.lexicon, batch, as_percentiles=False)

    def percentile(self, phrase: PhraseLike) -> float:
        """Convert a phrase's `plausibility` to a scale that is comparable across verbs and constructions.

        Returns:
            The percentage of the training corpus's phrases of this construction that are less plausible.

        >>> model = load()
        >>> model.percentile("dog chases cat") > 50 > model.percentile("idea drinks window")
        True
        """
        return float(self.percentiles([phrase], marks=True).get_values_or_raise()[0])

    def percentiles(self, phrases: Batch, *, marks: bool = False) -> Scores:
        """Return the `percentile` of each phrase, as Scores."""
        batch = self._parse_strictly(phrases, marks)
        return plausibility_scoring.score_phrases(self.composition, self.lexicon, batch, as_percentiles=True)

    def word_fits(self, phrases: Batch) -> WordFits:
        """Score every content word of every phrase. `polyad.score` returns the same by word, as a table.

        Returns:
            Three arrays, with a value for each row of its `readings.forest`: `fit`, given all the other words;
            `fit_so_far`, given the preceding words; and the `percentile` of `fit`. An unscorable word has NaN.

        >>> load().word_fits(["The chef cooked the pasta."]).fit.shape
        (3,)
        """
        return plausibility_scoring.compute_word_fits(
            self._plausibility_model, self._parse_strictly(phrases, marks=False)
        )

    def completions(self, phrases: Batch, k: int = 10) -> Completions:
        """Rank each phrase's marked target among the 10,000 most frequent words of its part of speech.

        Args:
            k: the number of top candidates to return.

        Returns:
            For each phrase, the target word's rank in `ranks`, from 1, and the top candidates in `words`.
            A phrase that has no target word or cannot be parsed has NaN and no words.

        >>> knife, cloud = load().completions(["she sharpened the *knife*", "she sharpened the *cloud*"]).ranks
        >>> bool(knife < cloud)
        True
        """
        model = self._plausibility_model
        forest = self._parse_strictly(phrases, marks=True).forest
        return plausibility_scoring.rank_completions(model, self.lexicon, forest, _validate_k(k))

    def fillers(self, phrase: PhraseLike, role: str, k: int = 10) -> Ranked:
        """Rank the most plausible words for a role, given the others. A word already in that role is ignored.

        Args:
            role: "subject", "verb", "object", "recipient", "adverb", "adjective", "modifier" or "noun". A
                preposition is a role too: with "with", "cut bread" gives instruments.
            k: the number of results.

        Returns:
            (lemma, score) pairs, the best first.

        Raises:
            SettingsError: if `role` is none of those.
            PhraseError: if the phrase can have no such role, as a noun has no object.

        >>> "meal" in dict(load().fillers("chef cooks", "object", k=20))
        True
        """
        return self._ranker.rank_fillers(phrase, role.lower(), _validate_k(k))

    # Inspection

    def explain(self, phrase: PhraseLike, k: int = 10) -> Mapping[str, Records]:
        """Show a phrase's parse, and the components of its vector in this model.

        Args:
            k: the maximum number of rows in a ranked table.

        Returns:
            Tables by title, each a list of dicts. The first is "reading"; the others depend on the model.

        >>> list(load().explain("dog bites man"))
        ['reading', 'contributions', 'senses', 'frames', 'links', 'nearest phrases']
        """
        forest, k = self._parse_single(phrase).forest, _validate_k(k)
        parse = [{"role": role, "lemma": word} for role, word in list_roles_and_lemmas(forest, self.lexicon)]
        tables = {"reading": parse, **self.composition.explain_phrase(forest, self.lexicon, k)}
        if isinstance(self.composition, EmbeddingModel):
            neighbors = self._ranker.generate_neighbors(forest, k)
            tables["nearest phrases"] = [{"phrase": text, "similarity": value} for text, value in neighbors]
        return {title: rows for title, rows in tables.items() if rows or title == "reading"}

    def factors(self, k: int = 10) -> list[list[str]]:
        """Describe the latent factors of a "van-de-cruys" or "relational" model.

        Args:
            k: the maximum number of words per factor.

        Returns:
            For each factor, the nouns with the highest weights.
        """
        return self.composition.list_factor_words(self.lexicon, _validate_k(k))

    # Tensors

    def derivation(self, phrase: PhraseLike) -> Drawing:
        """Derive a phrase in CCG.

        Returns:
            A drawing, which prints as text and is a picture in a notebook. It holds the `derivation` and its `tokens`.

        Raises:
            PhraseError: also for a sentence of over 300 tokens.

        >>> [str(leaf.category) for leaf in load().derivation("red car").derivation.leaves()]
        ['N/N', 'N']
        """
        forest = self._parse_leniently(phrase)
        if isinstance(phrase, Phrase):
            sentence = Sentence.from_forest(forest)
        else:
            sentence = self.parse(phrase) if isinstance(phrase, str) else phrase
        drawing = sentence.draw()
        assert drawing is not None
        return drawing

    def multilinear(self, dimensions: int | None = None) -> "Model":
        """Convert the default model to the form whose `encode` is exactly the contraction of its words' tensors.

        It weighs senses without a softmax, and has no frames and no spellings.

        Args:
            dimensions: of a word embedding, for smaller tensors. A noun then has 1.5 times as many coordinates and
                one more, and a sentence twice as many and two more.

        Returns:
            Another Model.

        Raises:
            SettingsError: if `dimensions` is below 2, or more than the model has.

        >>> load().multilinear(16).tensor("bite", "n.r @ s @ n.l").shape
        (25, 34, 25)
        """
        return replace(self, composition=self._tensor_model.to_multilinear(dimensions))

    def tensor(self, word: str, category: str, use: str | None = None) -> "AnyTensor":
        """Return a word's tensor. The default model returns that of its `multilinear` form.

        Args:
            category: of CCG, such as "N/N": the axes are then the result and the arguments in reading order. Or a
                pregroup type, such as "n.r @ s @ n.l": the axes are then its wires.
            use: the lexical entry, as named by a derivation's leaves, if the word has two in `category`.
                Defaults to the more probable.

        Returns:
            The tensor as it is stored, usually factored. `.dense()` gives a NumPy array, and `.factored()`
            a CP tensor.

        Raises:
            PhraseError: if the word has no such category or use.

        >>> load().tensor("red", "N/N").shape
        (385, 385)
        """
        from polyad.models.word_tensors import lookup_word_tensor

        return lookup_word_tensor(word, str(category), use, self.lexicon, self._tensor_model)

    def readout(self, category: str = "S") -> Floats:
        """Return the matrix that maps a contraction of word tensors to a phrase's vector, up to scale.

        Args:
            category: of the whole phrase, "S" or "N".

        Returns:
            (width of a vector, size of that category).

        >>> load().readout("S").shape
        (513, 514)
        """
        pos = "verb" if str(category).upper().startswith("S") else "noun"
        return self._tensor_model.get_readout_matrix(pos)

    def diagram(self, phrase: PhraseLike) -> tuple[Any, Any]:
        """Build a phrase's DisCoPy diagram. Its tensors are dense, so reduce a default model with `multilinear`.

        Returns:
            The diagram, and a functor that contracts the words' tensors along it to the phrase's vector, up to scale.

        Raises:
            UnsupportedError: also if DisCoPy is not installed, or a tensor is too large.

        Example:
            diagram, functor = model.multilinear(16).diagram("dog bites man")
            vector = functor(diagram).array
        """
        from polyad.models.diagram import build_diagram

        policy = self.composition.unknown_word_policy.limit_to_back_off()
        tree = parse_phrase(phrase, self.lexicon, unknown_word_policy=policy)
        self.composition.space(tree)
        return build_diagram(tree, self.lexicon, self._tensor_model)

    @property
    def _ranker(self) -> Ranker:
        return Ranker(self.lexicon, self.composition)

    @property
    def _plausibility_model(self) -> PlausibilityModel:
        if not isinstance(self.composition, PlausibilityModel):
            raise UnsupportedError(NO_PLAUSIBILITY_MESSAGE)
        return self.composition

    @property
    def _tensor_model(self) -> TensorModel:
        if not isinstance(self.composition, TensorModel):
            raise UnsupportedError(
                "This model has no word tensors. The default and the fried recipes' models have."
            )
        return self.composition

    def _parse_single(self, phrase: PhraseLike) -> ParsedBatch:
        batch = self.readings([phrase], marks=True)
        batch.raise_first()
        return batch

    def _parse_strictly(self, phrases: Batch, marks: bool) -> ParsedBatch:
        """Parse `phrases`, rejecting unknown common words in strings: spelling does not predict plausibility."""
        policy = self.composition.unknown_word_policy.limit_to_back_off()
        if isinstance(phrases, ParsedBatch):
            return reject_unknown_words(phrases, self.lexicon, policy, str)
        return parse_phrases(_prepare_batch(phrases, marks), self.lexicon, unknown_word_policy=policy)

    def _parse_leniently(self, phrase: PhraseLike) -> Forest:
        """Parse `phrase`, keeping all unknown words unless the composition rejects every one."""
        is_strict = self.composition.unknown_word_policy is UnknownWordPolicy.REJECT
        policy = UnknownWordPolicy.REJECT if is_strict else UnknownWordPolicy.KEEP
        batch = parse_phrases([phrase], self.lexicon, unknown_word_policy=policy)
        batch.raise_first()
        return batch.forest

    def _warn_on_unknown_words(self, batch: ParsedBatch) -> score_warnings.Warnings:
        uses_spelling = self.composition.unknown_word_policy is UnknownWordPolicy.KEEP
        fallback = score_warnings.SPELLING_FALLBACK if uses_spelling else score_warnings.AVERAGE_FALLBACK
        return score_warnings.warn_on_unknown_words(batch.forest, self.lexicon, fallback, fallback)


def _as_list(phrases: Iterable[PhraseLike]) -> list[PhraseLike]:
    """Convert `phrases` to a list, rejecting a dict, a table or a string, which iterate over keys or characters."""
    if isinstance(phrases, Mapping):
        raise PhraseError("This takes a list of phrases, not a dict. Pass its .values(), or Phrase(**roles).")
    if (columns := getattr(phrases, "columns", None)) is not None:
        if len(columns) != 1:
            raise PhraseError('This takes one column of a table, as in table["text"].')
        return list(phrases[columns[0]])  # type: ignore[index]
    if isinstance(phrases, PhraseLike) or not isinstance(phrases, Iterable):
        raise PhraseError(f"This takes a list of phrases, not {phrases!r}.")
    return list(phrases)


def _prepare_batch(phrases: Iterable[PhraseLike], marks: bool) -> list[PhraseLike]:
    """Convert `phrases` to a list, in whose strings only `marks` lets asterisks mark a target."""
    items = _as_list(phrases)
    return items if marks else [strip_emphasis(item) if isinstance(item, str) else item for item in items]


def _validate_k(k: int) -> int:
    if not isinstance(k, int | np.integer) or k < 1:
        raise SettingsError(f"k must be an integer of at least 1, got {k!r}.")
    return k
