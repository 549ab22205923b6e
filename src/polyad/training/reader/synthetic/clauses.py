"""Clauses: a verb with its arguments, auxiliaries and adjuncts, and any embedded clauses.

A *frame* is the complements of a verb, such as two objects or a clause. A *filler* is a word such as "who" that is
extracted to the front of its clause, and leaves a *gap*.
"""

from dataclasses import dataclass

from polyad.training.reader.synthetic.noun_phrases import NounPhraseGenerator
from polyad.training.reader.synthetic.words import Word, make_punct

_SIMPLE_FRAMES = {
    "transitive": 44,
    "intransitive": 12,
    "implicit object": 4,
    "single object": 10,
    "phrasal": 4,
    "double object": 12,
    "prepositional dative": 8,
    "linking": 6,
    "naming": 1.5,
    "resulting": 1,
}
_EMBEDDING_FRAMES = {"saying": 6, "wondering": 5, "control": 4, "object control": 3, "small clause": 2}
_FRAMES_WITH_OBJECT = {"transitive": 40, "phrasal": 2, "prepositional dative": 5, "double object": 3}
_FRAMES_WITH_PASSIVE = {*_FRAMES_WITH_OBJECT, "naming", "object control"}
_RELATIVES = {
    "subject": 32,
    "object": 20,
    "bare object": 12,
    "passive": 20,
    "-ing": 6,
    "whose": 3,
    "oblique": 5,
}
# Simple, progressive, perfect and both: each auxiliary with the tag of the verb after it.
_ASPECTS = {(): 72, (("be", "VBG"),): 10, (("have", "VBN"),): 10, (("have", "VBN"), ("be", "VBG")): 1.5}


@dataclass
class Predicate:
    """A verb with its complements, before its subject and tense are chosen."""

    verb: Word
    is_passive: bool
    subject: str  # a plausible subject noun

    @property
    def subject_label(self) -> str:
        return "nsubjpass" if self.is_passive else "nsubj"


class ClauseGenerator(NounPhraseGenerator):
    """In each method, `label` is the label of the head, and `depth` is the maximum depth of embedded clauses."""

    def build_clause(
        self, label: str, depth: int = 0, predicate: Predicate | None = None, *, is_inverted: bool = False
    ) -> Word:
        """Build a finite clause. If `is_inverted`, an auxiliary precedes the subject, as in a question."""
        predicate = predicate or self.build_predicate(label, depth)
        subject = self.build_argument(predicate.subject, predicate.subject_label, depth)
        verb = self.make_finite(predicate, subject, needs_auxiliary=is_inverted)
        if is_inverted and not verb.left:  # "be" itself moves
            verb.right.insert(0, subject)
        else:
            verb.left.insert(1 if is_inverted else 0, subject)
        return verb

    def build_argument(self, noun: str, label: str, depth: int) -> Word:
        """Build a noun phrase, possibly followed by a clause, a prepositional phrase or another noun."""
        is_subject = "subj" in label
        if depth > 0 and (self.draw_bool(0.3) if is_subject else self.draw_optional(0.12)):
            head = self.build_np(noun, label, is_common=True)
            head.right += self.build_relative(head, depth - 1, is_garden_path=is_subject)
            return head
        head = self.build_np(noun, label)
        can_have_pp = is_subject or self.words.has_collocate("noun phrase", noun)
        if head.lemma and can_have_pp and self.draw_optional(0.09):
            phrase = self.build_pp("noun phrase", noun)
            if is_subject and self.draw_bool(0.5):
                phrase.form = self.choose("in on near with from behind at beside by under")
            head.right.append(phrase)
        elif head.tag != "PRP" and self.draw_optional(0.04):
            conjunct = self.words.draw("animate" if noun in self.words.animate_nouns else "object")
            head.right += [Word("and", "CC", "cc"), self.build_np(conjunct, "conj")]
        elif head.tag == "NNP" and is_subject and self.draw_bool(0.08):
            apposition = self.build_np(self.words.draw("person"), "appos", is_common=True)
            head.right += [make_punct(","), apposition, make_punct(",")]
        return head

    def build_relative(self, head: Word, depth: int = 0, *, is_garden_path: bool = False) -> list[Word]:
        """Build a clause on the noun `head`. If `is_garden_path`, it may resemble a main clause: "horse raced past"."""
        is_animate = head.lemma in self.words.animate_nouns
        pronoun = self.choose("who who that" if is_animate else "that that which")
        filler = Word(pronoun, "WP" if pronoun == "who" else "WDT", "dobj")
        match relative_type := self.choose_weighted(_RELATIVES):
            case "subject":
                predicate = self.build_predicate("relcl", depth)
                verb = self.make_finite(predicate, head)
                filler.label = predicate.subject_label
            case "object" | "bare object":
                clause_depth = depth if self.draw_bool(0.3) else 0
                verb = self.build_clause("relcl", clause_depth, self.build_object_gap("relcl"))
                if relative_type == "bare object":
                    return [verb]
                filler.form = "whom" if pronoun == "who" and self.draw_bool(0.3) else pronoun
            case "passive":
                frame = self.choose_weighted(_FRAMES_WITH_OBJECT)
                has_agent = not is_garden_path or self.draw_bool(0.5)
                verb = self.build_predicate("acl", frame=frame, is_passive=True, has_agent=has_agent).verb
                if not verb.right:
                    verb.right.append(self.build_pp("verb phrase", verb.lemma))
                return [self.make_nonfinite(verb, "VBN")]
            case "-ing":
                return [self.build_vp("acl", "VBG")]
            case "whose":
                predicate = self.build_predicate("relcl", is_passive=False)
                filler = Word(predicate.subject, "NN", "nsubj", [Word("whose", "WP$", "poss")])
                verb = self.make_finite(predicate, filler)
            case _:
                verb, filler = self.build_oblique_gap("relcl", filler)
        verb.left.insert(0, filler)
        has_commas = pronoun != "that" and is_garden_path and self.draw_bool(0.15)
        return [make_punct(","), verb, make_punct(",")] if has_commas else [verb]

    def build_object_gap(self, label: str) -> Predicate:
        frame = self.choose_weighted(_FRAMES_WITH_OBJECT)
        return self.build_predicate(label, frame=frame, is_passive=False, has_object=False)

    def build_oblique_gap(self, label: str, filler: Word, *, is_inverted: bool = False) -> tuple[Word, Word]:
        """Return a clause and its filler: "(who) she gave the book to", "(with which) he cut it" or "(where)"."""
        is_dative = self.draw_bool(0.35)
        frame = "prepositional dative" if is_dative else self.choose("transitive intransitive")
        predicate = self.build_predicate(label, frame=frame, is_passive=False)
        complements = predicate.verb.right
        if is_dative:
            preposition = next(word for word in complements if word.label == "dative")
        elif self.draw_bool(0.3):
            filler = Word("where", "WRB", "advmod")
            return self.build_clause(label, predicate=predicate, is_inverted=is_inverted), filler
        else:
            preposition = self.build_pp("verb phrase", predicate.verb.lemma)
            complements.append(preposition)
        filler.label = "pobj"
        preposition.right = []
        if filler.form == "that" or self.draw_bool(0.6):
            filler.gap_head = preposition  # stranded
        else:
            complements.remove(preposition)
            filler.form = "whom" if filler.form == "who" else filler.form
            preposition.right = [filler]
            filler = preposition
        return self.build_clause(label, predicate=predicate, is_inverted=is_inverted), filler

    def build_question(self, label: str, depth: int = 0, *, is_inverted: bool) -> Word:
        """Build a direct question if `is_inverted`, and else an embedded one."""
        filler = self._build_wh_phrase()
        match self.choose_weighted({"subject": 3, "object": 4, "oblique": 1, "adverb": 1.5, "whether": 2}):
            case "subject":
                predicate = self.build_predicate(label)
                verb = self.make_finite(predicate, filler)
                filler.label = predicate.subject_label
            case "object":
                verb = self.build_clause(label, depth, self.build_object_gap(label), is_inverted=is_inverted)
            case "oblique":
                verb, filler = self.build_oblique_gap(label, filler, is_inverted=is_inverted)
            case "adverb":
                verb = self.build_clause(label, depth, is_inverted=is_inverted)
                filler = Word(self.choose("why when where how"), "WRB", "advmod")
            case _:
                verb = self.build_clause(label, depth, is_inverted=is_inverted)
                filler = Word(self.choose("whether if"), "IN", "mark")
                if is_inverted:
                    return verb
        verb.left.insert(0, filler)
        return verb

    def _build_wh_phrase(self) -> Word:
        """Build a phrase such as "who", "which dog" or "how many dogs"."""
        if self.draw_bool(0.5):
            return Word(self.choose("who what"), "WP", "dobj")
        noun = Word(self.words.draw(self.choose("animate object")), "NN", "dobj")
        noun.left.append(Word(self.choose("which which what"), "WDT", "det"))
        if self.draw_bool(0.35):
            noun.form, noun.tag = self.words.inflect(noun.form, "NNS"), "NNS"
            if self.draw_bool(0.4):
                noun.left = [Word("many", "JJ", "amod", [Word("how", "WRB", "advmod")])]
        return noun

    def build_adverbial_clause(self, predicate: Predicate | None = None) -> Word:
        verb = self.build_clause("advcl", predicate=predicate)
        word = self.choose_listed("subordinators")
        verb.left.insert(0, Word(word, "WRB", "advmod") if word == "when" else Word(word, "IN", "mark"))
        return verb

    def build_gerund_phrase(self) -> Word:
        gerund = self.build_vp("pcomp", "VBG")
        return Word(self.choose("without without after before by"), "IN", "prep", right=[gerund])

    def build_vp(self, label: str, tag: str, frame: str | None = None) -> Word:
        """Build an active verb phrase with `tag` and no subject."""
        return self.make_nonfinite(self.build_predicate(label, frame=frame, is_passive=False).verb, tag)

    def build_infinitive(self, label: str, frame: str | None = None) -> Word:
        verb = self.build_vp(label, "VB", frame)
        verb.left.append(Word("to", "TO", "aux"))
        return verb

    def build_predicate(
        self,
        label: str,
        depth: int = 0,
        frame: str | None = None,
        *,
        is_passive: bool | None = None,
        has_object: bool = True,
        has_agent: bool | None = None,
    ) -> Predicate:
        """Build a verb with its complements. `frame`, `is_passive` and `has_agent` are random if None."""
        frame = frame or self.choose_weighted(_SIMPLE_FRAMES | (_EMBEDDING_FRAMES if depth > 0 else {}))
        if is_passive is None:
            is_passive = frame in _FRAMES_WITH_PASSIVE and self.draw_bool(0.2)
        build = self._build_simple_complements if frame in _SIMPLE_FRAMES else self._build_clausal_complements
        lemma, complements = build(frame, depth)
        verb = Word(lemma, "VB", label, right=complements, lemma=lemma)
        subject = self.words.draw_collocate("lone subject" if frame == "intransitive" else "subject", lemma)
        if self.draw_bool(0.4 if frame in ("transitive", "intransitive", "linking") else 0.8):
            subject = self.words.draw(self.choose("person animate"))
        if is_passive or not has_object:
            roles = ("dative", "dobj") if is_passive and frame == "double object" else ("dobj",)
            extracted = next(word for word in complements if word.label in roles)
            complements.remove(extracted)
        if is_passive:
            if has_agent is None:
                has_agent = self.draw_bool(0.65)
            if has_agent:
                agent = Word("by", "IN", "agent", right=[self.build_argument(subject, "pobj", depth)])
                complements.insert(0 if frame == "object control" else len(complements), agent)
            subject = extracted.lemma or self.words.draw("animate")
        if frame in _SIMPLE_FRAMES:
            complements += self._build_adjuncts(lemma, 0.7 if not complements else 0.25)
        return Predicate(verb, is_passive, subject)

    def _build_simple_complements(self, frame: str, depth: int) -> tuple[str, list[Word]]:
        """Return a verb for `frame`, one of _SIMPLE_FRAMES, and its complements in the active voice."""
        match frame:
            case "transitive":
                verb = self.words.draw("noun-like past" if self.draw_bool(0.06) else frame)
                if self.draw_bool(0.1):
                    verb = self.choose_listed("to_dative", "for_dative", "saying")
                return verb, [self._build_object(verb, depth)]
            case "intransitive":
                return self.words.draw(frame), []
            case "implicit object":
                return self.words.draw("transitive"), []
            case "single object":
                return self._build_single_object(depth)
            case "phrasal":
                verb = self.words.draw(frame)
                particle = Word(self.words.draw_collocate("particle", verb, attested_rate=1), "RP", "prt")
                noun = self._build_object(verb, depth)
                is_split = noun.tag == "PRP" or (not noun.right and self.draw_bool(0.35))
                return verb, [noun, particle] if is_split else [particle, noun]
            case "double object":
                return self._build_double_object(depth)
            case "prepositional dative":
                return self._build_prepositional_dative(depth)
            case "linking":
                verb = self.choose_listed(frame)
                if verb in ("be", "become", "remain") and self.draw_bool(0.4):
                    return verb, [self.build_np(self.words.draw("noun"), "attr", is_common=True)]
                if verb == "be" and self.draw_bool(0.2):
                    return verb, [self.build_pp("verb phrase", "stand")]
                return verb, [self._build_predicative("acomp")]
            case "naming":  # "call him a liar"
                verb = self.choose_listed(frame)
                title = Word(self.words.draw("person"), "NN", "oprd")
                if verb in ("call", "consider", "label", "declare"):
                    title.left.append(Word("an" if title.form[0] in "aeiou" else "a", "DT", "det"))
                return verb, [self._build_animate("dobj", depth), title]
            case _:  # "paint it red"
                verb, noun = self.choose_listed("resulting"), self.build_np(self.words.draw("object"), "dobj")
                return verb, [noun, self._build_predicative("oprd")]

    def _build_single_object(self, depth: int) -> tuple[str, list[Word]]:
        """Return a ditransitive verb with one object that resembles two: "fed the dog that bit the vet"."""
        verb = self.choose_listed("to_dative", "for_dative", "only_double")
        head = self.build_np(self.words.draw(self.choose("animate animate object")), "dobj", is_common=True)
        if depth > 0 and self.draw_bool(0.8):
            predicate = self.build_predicate("relcl", frame="transitive", is_passive=False)
            clause = self.make_finite(predicate, head)
            pronoun = Word("that", "WDT", "nsubj") if self.draw_bool(0.6) else Word("who", "WP", "nsubj")
            clause.left.insert(0, pronoun)
            head.right += [clause] if self.draw_bool(0.6) else self.build_relative(head)
        return verb, [head]

    def _build_double_object(self, depth: int) -> tuple[str, list[Word]]:
        verb = self.choose_listed("to_dative", "to_dative", "for_dative", "only_double")
        if self.draw_bool(0.05):
            verb = self.words.draw("transitive")
        elif self.draw_bool(0.3):
            recipient = self.build_np(self.words.draw("animate"), "dative", has_determiner=True)
            return verb, [recipient, self.build_bare_noun(verb)]
        elif self.draw_bool(0.8):
            theme = self.build_np(self.words.draw_collocate("object", verb), "dobj", is_common=True)
            recipient = self.build_argument(self.words.draw("animate"), "dative", depth)
            # "fed the dog that bit the vet" has one object, so a recipient's clause must have its own.
            if any(word.tag.startswith("V") and not word.right for word in recipient.right):
                recipient.right.clear()
            return verb, [recipient, theme]
        # With any verb or any nouns, word order alone must distinguish the two objects.
        nouns = {"dative": self.words.draw("object"), "dobj": self.words.draw(self.choose("animate object"))}
        return verb, [
            self.build_np(noun, role, is_common=True, has_determiner=True) for role, noun in nouns.items()
        ]

    def _build_prepositional_dative(self, depth: int) -> tuple[str, list[Word]]:
        is_for = self.draw_bool(0.25)
        verb = self.choose_listed("for_dative") if is_for else self.choose_listed("to_dative", "only_to")
        theme = self._build_object(verb, depth)
        recipient = self._build_animate("pobj", depth)
        if self.draw_bool(0.1):  # implausible role reversal
            theme = self._build_animate("dobj", depth)
            recipient = self.build_np(self.words.draw_collocate("object", verb), "pobj")
        return verb, [theme, Word("for" if is_for else "to", "IN", "dative", right=[recipient])]

    def _build_clausal_complements(self, frame: str, depth: int) -> tuple[str, list[Word]]:
        """Return a verb for `frame`, one of _EMBEDDING_FRAMES, and its complements in the active voice."""
        match frame:
            case "saying":
                clause = self.build_clause("ccomp", depth - 1)
                if self.draw_bool(0.55):
                    clause.left.insert(0, Word("that", "IN", "mark"))
                if self.draw_bool(0.2):
                    return self.choose_listed("telling"), [self._build_animate("dobj", depth), clause]
                return self.choose_listed(frame), [clause]
            case "wondering":
                clause = self.build_question("ccomp", is_inverted=False)
                if self.draw_bool(0.15):
                    return self.choose("ask tell show"), [self._build_animate("dobj", depth), clause]
                return self.choose_listed(frame), [clause]
            case "control" if self.draw_bool(0.25):
                gerund = self.build_vp("xcomp", "VBG")
                return self.choose_listed("gerund_taking"), [gerund]
            case "control":
                return self.choose_listed("subject_control"), [self.build_infinitive("xcomp")]
            case "object control":
                verb = self.choose_listed("object_control")
                return verb, [self._build_animate("dobj", depth), self.build_infinitive("xcomp")]
            case _:  # a small clause: "want him to go", "saw him go"
                verb = self.choose_listed("raising", "perceiving")
                has_to_infinitive = verb in ("want", "expect", "allow", "need", "cause")
                clause = self.build_infinitive("ccomp") if has_to_infinitive else self.build_vp("ccomp", "VB")
                subject = self._build_animate("pobj", depth)  # for "him" and not "he"
                subject.label = "nsubj"
                clause.left.insert(0, subject)
                return verb, [clause]

    def _build_object(self, verb: str, depth: int) -> Word:
        is_animate = self.draw_bool(0.15)
        noun = self.words.draw("animate") if is_animate else self.words.draw_collocate("object", verb)
        if noun in self.words.time_nouns:  # the corpus's parser often mislabels a time as an object
            noun = self.words.draw("noun")
        return self.build_argument(noun, "dobj", depth)

    def _build_animate(self, label: str, depth: int) -> Word:
        return self.build_argument(self.words.draw("animate"), label, depth if self.draw_bool(0.5) else 0)

    def _build_predicative(self, label: str) -> Word:
        return self.add_degree(Word(self.words.draw("predicate"), "JJ", label), probability=0.2)

    def _build_adverb(self, verb: str, list_name: str, listed_probability: float) -> Word:
        is_listed = self.draw_bool(listed_probability)
        form = self.choose_listed(list_name) if is_listed else self.words.draw_collocate("adverb", verb)
        return Word(form, "RB", "advmod")

    def _build_adjuncts(self, verb: str, scale: float) -> list[Word]:
        """Build an optional adverb, prepositional phrase and time phrase. `scale` multiplies their probabilities."""
        adjuncts = []
        if self.draw_optional(0.25 * scale):
            adjuncts.append(self._build_adverb(verb, "final_adverbs", 0.35))
        if self.draw_optional(0.8 * scale):
            adjuncts.append(self.build_pp("verb phrase", verb))
        if self.draw_bool(0.3 * scale):
            adjuncts.append(self.build_time_phrase())
        return adjuncts

    def make_nonfinite(self, verb: Word, tag: str) -> Word:
        be_forms = {"VB": "be", "VBG": "being", "VBN": "been"}
        verb.form = be_forms[tag] if verb.lemma == "be" else self.words.inflect(verb.lemma, tag)
        verb.tag = tag
        return verb

    def make_finite(self, predicate: Predicate, subject: Word, *, needs_auxiliary: bool = False) -> Word:
        """Add tense, auxiliaries, and possibly a negation or an adverb, to the verb of `predicate`."""
        verb = predicate.verb
        is_negated = self.draw_bool(0.07)
        auxiliaries = self._choose_auxiliaries(predicate, needs_auxiliary=is_negated or needs_auxiliary)
        verb.left = [Word(lemma, "MD", label, lemma=lemma) for lemma, _, label in auxiliaries]
        finite_verb, *nonfinite_verbs = *verb.left, verb
        for word, (_, tag, _) in zip(nonfinite_verbs, auxiliaries, strict=True):
            self.make_nonfinite(word, tag)
        if finite_verb is verb or finite_verb.lemma in ("be", "have", "do", "get"):  # not a modal
            self._apply_agreement(finite_verb, subject)

        if is_negated and (auxiliaries or not needs_auxiliary):
            can_contract = finite_verb.form not in ("am", "may", "shall", "can", "will")
            negation = Word("n't" if can_contract and self.draw_bool(0.5) else "not", "RB", "neg")
            if auxiliaries:
                verb.left.insert(1, negation)
            else:  # "is not old"
                verb.right.insert(0, negation)
        elif verb.lemma != "be" and self.draw_optional(0.1):
            adverb = self._build_adverb(verb.lemma, "adverbs", 0.5)
            verb.left.append(Word("never", "RB", "neg") if self.draw_bool(0.15) else adverb)
        return verb

    def _choose_auxiliaries(self, predicate: Predicate, needs_auxiliary: bool) -> list[tuple[str, str, str]]:
        """Return (lemma, tag of the next verb, label) for each auxiliary, in text order."""
        aspect = () if self.is_plain and self.draw_bool(0.4) else self.choose_weighted(_ASPECTS)
        chain = [(lemma, tag, "aux") for lemma, tag in aspect]
        if predicate.is_passive:
            chain.append(("get" if self.draw_bool(0.05) else "be", "VBN", "auxpass"))
        if self.draw_bool(0.08):
            chain.insert(0, (self.choose_listed("modals"), "VB", "aux"))
        needs_do = chain[0][0] == "get" if chain else predicate.verb.lemma != "be"
        if needs_auxiliary and needs_do:
            chain.insert(0, ("do", "VB", "aux"))
        return chain

    def _apply_agreement(self, verb: Word, subject: Word) -> None:
        """Inflect `verb` for a random past or present tense, in agreement with `subject`."""
        present = "VBP" if subject.is_plural else "VBZ"
        verb.tag = "VBD" if self.draw_bool(0.62) else present
        if verb.lemma != "be":
            verb.form = self.words.inflect(verb.lemma, verb.tag)
        elif verb.tag == "VBD":
            verb.form = "were" if subject.is_plural and subject.form != "I" else "was"
        elif subject.form == "I":
            verb.form = "am"
        else:
            verb.form = "are" if subject.is_plural else "is"
