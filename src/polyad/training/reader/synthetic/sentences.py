"""Complete sentences, and the fragments that users enter instead."""

from polyad.training.reader.synthetic.clauses import ClauseGenerator
from polyad.training.reader.synthetic.words import Word, make_punct
from polyad.training.reader.treebank import Token

_CONSTRUCTIONS = {
    "statement": 46,
    "fronted clause": 8,
    "fronted phrase": 5,
    "final clause": 5,
    "coordinated verbs": 3,
    "coordinated clauses": 3,
    "cleft": 4,
    "pseudo-cleft": 1,
    "question": 6,
    "imperative": 2.5,
    "quotation": 3,
    "locative inversion": 1,
    "negative inversion": 2,
    "conditional inversion": 2,
    "be perfect": 0.7,
    "topicalization": 0.5,
    "noun phrase": 10,
    "verb phrase": 2,
    "announcement": 0.4,
    "headline": 3,
}
_FRONTED_FRAMES = {"implicit object": 3, "intransitive": 2, "transitive": 4, "linking": 1}
_LOCATIVE_VERBS = "stand sit lie hang come jump run walk fall rise live appear crawl fly roll sleep"
_MUTATIVE_VERBS = "arrive come come depart fall flee go go rise vanish"
# Phrases that trigger inversion: a preposition with its noun phrase, or adverbs.
_NEGATIVE_PHRASES = (
    "at no time, at no point, in no case, in no way, on no account, under no circumstances".split(", ")
)
_NEGATIVE_ADVERBS = (
    "never, never again, never before, seldom, rarely, not once, only then, little, nowhere".split(", ")
)
_MAX_LENGTH = 24


class SentenceGenerator(ClauseGenerator):
    def generate_sentence(self) -> list[Token]:
        self.is_plain = self.draw_bool(0.55)
        while True:
            construction = self.choose_weighted(_CONSTRUCTIONS)
            root = self._build_root(construction)
            is_phrase = construction in ("noun phrase", "verb phrase", "announcement", "headline")
            if not is_phrase:
                mark = "?" if construction == "question" else "!" if self.draw_bool(0.02) else "."
                root.right.append(make_punct(mark))
            tokens = root.to_tokens()
            if len(tokens) <= _MAX_LENGTH:
                break
        if construction == "headline" and self.draw_bool(0.75):
            return [token._replace(form=token.form.capitalize()) for token in tokens]
        if self.draw_bool(0.2 if is_phrase else 0.97):
            index = 1 if tokens[0].form == '"' else 0
            form = tokens[index].form
            tokens[index] = tokens[index]._replace(form=form[0].upper() + form[1:])
        return tokens

    def _build_root(self, construction: str) -> Word:
        match construction:
            case "cleft":
                return self._build_cleft()
            case "pseudo-cleft":  # "What the dog bit was a man"
                clause = self.build_clause("csubj", predicate=self.build_object_gap("csubj"))
                clause.left.insert(0, Word("what", "WP", "dobj"))
                focus_noun = self.words.draw_collocate("object", clause.lemma)
                return self._build_copula(clause, self.build_np(focus_noun, "attr", is_common=True))
            case "question":
                return self.build_question("root", self._draw_depth(0.3), is_inverted=True)
            case "imperative":
                return self._build_imperative("root")
            case "quotation":
                return self._build_quotation()
            case "locative inversion":
                return self._build_locative_inversion()
            case "negative inversion":
                return self._build_negative_inversion()
            case "conditional inversion":
                return self._build_conditional_inversion()
            case "be perfect":  # "Tom was come home"
                verb = self.inflect(self.choose(_MUTATIVE_VERBS), "VBN", "root")
                subject = self.build_np(self.words.draw("animate"), "nsubj")
                verb.left = [subject, Word("were" if subject.is_plural else "was", "VBD", "aux")]
                if self.draw_bool(0.6):
                    verb.right.append(Word(self.choose("home away back"), "RB", "advmod"))
                return verb
            case "topicalization":  # "The man, the dog bit yesterday"
                verb = self.build_clause("root", predicate=self.build_object_gap("root"))
                noun = self.build_np(self.words.draw_collocate("object", verb.lemma), "dobj")
                verb.left = [noun, make_punct(","), *verb.left]
                verb.right.append(Word(self.choose_listed("final_adverbs"), "RB", "advmod"))
                return verb
            case "announcement":  # "Acme to buy bakery"
                verb = self.build_infinitive("root", frame="transitive")
                verb.left.insert(0, self.build_name("nsubj"))
                return verb
            case "headline":
                return self._build_headline()
            case "noun phrase":
                return self._build_np_fragment()
            case "verb phrase":
                tag = self.choose("VB VB VBG VBZ VBD")
                verb = self.build_vp("root", tag, frame=self.choose("transitive transitive phrasal"))
                if tag == "VB" and self.draw_bool(0.4):
                    verb.left.append(Word("to", "TO", "aux"))
                return verb
        depth = self.choose_weighted({1: 9, 2: 1}) if construction == "statement" else self._draw_depth(0.3)
        verb = self.build_clause("root", depth)
        if not verb.right and self.draw_bool(0.1):
            self._add_range(verb)
        self._extend_clause(verb, construction)
        return verb

    def _draw_depth(self, probability: float) -> int:
        """Return a nesting depth of 1 with `probability`, and else 0."""
        return 1 if self.draw_bool(probability) else 0

    def _build_locative_inversion(self) -> Word:
        """Build a clause such as "In the barn stood a cow"."""
        lemma = self.choose(_LOCATIVE_VERBS)
        if not self.draw_bool(0.6):
            lemma = self.words.draw("intransitive")
        verb = self.inflect(lemma, "VBD" if self.draw_bool(0.8) else "VBZ", "root")
        verb.left.append(self.build_pp("verb phrase", lemma))
        noun = self.words.draw("lone subject")
        verb.right.append(self.build_np(noun, "nsubj", is_common=True, has_determiner=True))
        return verb

    def _build_inverted_clause(self, label: str, auxiliary: str, auxiliary_tag: str, verb_tag: str) -> Word:
        verb = self.build_vp(label, verb_tag, self.choose("transitive transitive transitive intransitive"))
        subject = self.build_np(self.words.draw_collocate("subject", verb.lemma), "nsubj")
        marker = [Word("to", "TO", "aux")] if auxiliary == "were" else []
        verb.left = [Word(auxiliary, auxiliary_tag, "aux"), subject, *marker, *verb.left]
        return verb

    def _build_negative_inversion(self) -> Word:
        """Build a clause such as "At no time did the police arrest him"."""
        tenses = ["did VBD VB", "did VBD VB", "had VBD VBN", "will MD VB", "would MD VB"]
        verb = self._build_inverted_clause("root", *self.random.choice(tenses).split())
        if self.draw_bool(0.4):
            preposition, determiner, noun = self.random.choice(_NEGATIVE_PHRASES).split()
            complement = Word(noun, "NN", "pobj", [Word(determiner, "DT", "det")])
            verb.left.insert(0, Word(preposition, "IN", "prep", right=[complement]))
        else:
            adverbs = self.random.choice(_NEGATIVE_ADVERBS).split()
            verb.left[:0] = [
                Word(form, "RB", "neg" if form in ("never", "not") else "advmod") for form in adverbs
            ]
        return verb

    def _build_conditional_inversion(self) -> Word:
        """Build a clause such as "Were the king to sign it, the war would end"."""
        tenses = ["were VBD VB", "had VBD VBN", "should MD VB"]
        condition = self._build_inverted_clause("advcl", *self.random.choice(tenses).split())
        verb = self._build_inverted_clause("root", self.choose("would would could might"), "MD", "VB")
        verb.left[:2] = [condition, make_punct(","), verb.left[1], verb.left[0]]
        return verb

    def _add_range(self, head: Word) -> None:
        """Add a phrase such as "from Leeds to York" to `head`."""
        for preposition in ("from", "to"):
            noun = (
                self.build_name("pobj")
                if self.draw_bool(0.7)
                else self.build_np(self.words.draw("noun"), "pobj")
            )
            head.right.append(Word(preposition, "IN", "prep", right=[noun]))

    def _extend_clause(self, verb: Word, construction: str) -> None:
        """Add the constituents that `construction` has before or after the main clause `verb`."""
        comma = [make_punct(",")] if self.draw_bool(0.5) else []
        match construction:
            case "fronted clause":
                # With neither an object nor a comma, the main subject looks like the object.
                frame = self.choose_weighted(_FRONTED_FRAMES)
                predicate = self.build_predicate("advcl", frame=frame)
                if frame in ("implicit object", "intransitive") and self.draw_bool(0.7):
                    predicate.verb.right.clear()
                verb.left = [self.build_adverbial_clause(predicate), *comma, *verb.left]
            case "fronted phrase":
                adverb = Word(self.words.draw("adverb"), "RB", "advmod")
                phrases = [self.build_time_phrase(), self.build_time_phrase()]
                phrases += [self.build_pp("verb phrase", verb.lemma), adverb, self.build_gerund_phrase()]
                verb.left = [self.random.choice(phrases), *comma, *verb.left]
            case "final clause":
                purpose = self.build_infinitive("advcl", frame="transitive")
                adjuncts = {self.build_adverbial_clause(): 5, self.build_gerund_phrase(): 3, purpose: 2}
                verb.right.append(self.choose_weighted(adjuncts))
            case "coordinated verbs" if verb.tag in ("VBD", "VBZ"):
                conjunct = self.build_vp("conj", verb.tag, self.choose("transitive transitive intransitive"))
                verb.right += [Word(self.choose("and and and but"), "CC", "cc"), conjunct]
            case "coordinated clauses":
                coordinator = Word(self.choose("and and but"), "CC", "cc")
                verb.right += [*comma, coordinator, self.build_clause("conj")]

    def _build_copula(self, subject: Word, predicate: Word) -> Word:
        form, tag = ("was", "VBD") if self.draw_bool(0.7) else ("is", "VBZ")
        return Word(form, tag, "root", [subject], [predicate])

    def _build_cleft(self) -> Word:
        """Build a clause such as "It was the dog that bit him"."""
        focus = self.build_np(self.words.draw(self.choose("animate animate object")), "attr")
        is_person = focus.lemma in self.words.animate_nouns or not focus.lemma
        is_who = is_person and self.draw_bool(0.5)
        filler = Word("who", "WP", "dobj") if is_who else Word("that", "WDT", "dobj")
        if self.draw_bool(0.5):
            predicate = self.build_predicate("relcl")
            clause = self.make_finite(predicate, focus)
            filler.label = predicate.subject_label
        else:
            clause = self.build_clause("relcl", predicate=self.build_object_gap("relcl"))
        clause.left.insert(0, filler)
        focus.right.append(clause)
        return self._build_copula(Word("it", "PRP", "nsubj"), focus)

    def _build_imperative(self, label: str) -> Word:
        predicate = self.build_predicate(label, self._draw_depth(0.2), is_passive=False)
        verb = self.make_nonfinite(predicate.verb, "VB")
        if self.draw_bool(0.15):
            verb.left += [Word("do", "VB", "aux"), Word(self.choose("n't not"), "RB", "neg")]
        if self.draw_bool(0.4):
            verb.left.insert(0, Word("please", "UH", "intj"))
        elif self.draw_bool(0.25):
            vocative = self.build_name("npadvmod") if self.draw_bool(0.6) else Word("please", "UH", "intj")
            verb.right += [make_punct(","), vocative]
        return verb

    def _build_headline(self) -> Word:
        """Build a clause such as "Acme buys rival bakery"."""

        def build_bare_np(noun: str, label: str, modifier_rate: float) -> Word:
            head = self.inflect(noun, "NNS" if self.draw_bool(0.3) else "NN", label)
            if self.draw_bool(modifier_rate):
                modifier = self.build_noun_modifier(noun, attested_rate=0.9)
                modifiers = {modifier: 4, self.build_adjective(noun): 4, self.build_name("compound"): 1}
                head.left.append(self.choose_weighted(modifiers))
            return head

        is_dative = self.draw_bool(0.25)
        lemma = self.choose_listed("to_dative", "for_dative") if is_dative else self.words.draw("transitive")
        if self.draw_bool(0.4):
            subject = self.build_name("nsubj")
        else:
            subject = build_bare_np(self.words.draw_collocate("subject", lemma), "nsubj", modifier_rate=0.3)
        verb = self.inflect(lemma, "VBP" if subject.is_plural else "VBZ", "root")
        verb.left.append(subject)
        verb.right = [build_bare_np(self.words.draw_collocate("object", lemma), "dobj", modifier_rate=0.7)]
        if self.draw_bool(0.25):
            preposition, noun = self.words.draw_collocate("verb phrase", lemma).split()
            complement = build_bare_np(noun, "pobj", modifier_rate=0.3)
            verb.right.append(Word(preposition, "IN", "prep", right=[complement]))
        return verb

    def _build_quotation(self) -> Word:
        match self.choose_weighted({"statement": 5, "question": 4, "imperative": 2}):
            case "statement":
                quotation, punctuation = self.build_clause("ccomp"), self.choose(", , , !")
            case "question":
                quotation, punctuation = self.build_question("ccomp", is_inverted=True), "?"
            case _:
                quotation, punctuation = self._build_imperative("ccomp"), self.choose(", !")
        verb = self.inflect(self.choose_listed("quoting"), "VBD" if self.draw_bool(0.9) else "VBZ", "root")
        verb.left = [Word('"', "``", "punct"), quotation, make_punct(punctuation), Word('"', "''", "punct")]
        speaker = self.build_np(self.words.draw("animate"), "nsubj")
        if speaker.tag != "PRP" and self.draw_bool(0.6):  # "said the vet"
            verb.right.append(speaker)
        else:
            verb.left.append(speaker)
        if self.draw_bool(0.15):
            verb.right.append(Word(self.words.draw_collocate("adverb", verb.lemma), "RB", "advmod"))
        return verb

    def _build_np_fragment(self) -> Word:
        if self.draw_bool(0.07):  # "the day I left"
            frame = self.choose("intransitive transitive")
            clause = self.build_clause("relcl", predicate=self.build_predicate("relcl", frame=frame))
            noun = self.choose_listed("adverbial_heads")
            return Word(noun, "NN", "root", [Word("the", "DT", "det")], [clause])
        head = self.build_np(self.words.draw(self.choose("animate noun")), "root", is_common=True)
        if self.draw_bool(0.08):
            self._add_range(head)
        elif self.draw_bool(0.65):
            head.right += self.build_relative(head)
        elif self.draw_bool(0.4):
            head.right.append(self.build_pp("noun phrase", head.lemma))
        return head
