"""Each case is written with UD labels and with spaCy labels, and both must give the same events."""

import polars as pl
import pytest
from parses import conllu

import polyad


def make_event(subject, verb, object_, **overrides):
    defaults = dict(recipient=None, prepositions=[], modal=None, governor=None)  # noqa: C408
    flags = dict.fromkeys(["passive", "negated", "hypothetical", "coordinated"], False)
    return {"subject": subject, "verb": verb, "object": object_, **defaults, **flags, **overrides}


def make_prepositions(*words):
    return [
        {"preposition": preposition, "noun": noun}
        for preposition, noun in zip(words[::2], words[1::2], strict=True)
    ]


def add_spacy_labels(parse):
    """Return `parse` and its spaCy version, for sentences whose parses differ only in label names."""
    spacy = parse
    for ud_label, spacy_label in (
        ("/obj", "/dobj"),
        ("acl:relcl", "relcl"),
        ("compound:prt", "prt"),
        (":pass", "pass"),
        ("iobj", "dative"),
    ):
        spacy = spacy.replace(ud_label, spacy_label)
    return parse, spacy


CASES = {
    "passive with agent": (
        "The/DT/2/det window/NN/4/nsubj:pass was=be/VBD/4/aux:pass broken=break/VBN/0/root by/IN/7/case a/DT/7/det boy/NN/4/obl:agent",
        "The/DT/2/det window/NN/4/nsubjpass was=be/VBD/4/auxpass broken=break/VBN/0/ROOT by/IN/4/agent a/DT/7/det boy/NN/5/pobj",
        [make_event("boy", "break", "window", passive=True)],
    ),
    "agent without its own label": (
        "Glass/NN/3/nsubj:pass was=be/VBD/3/aux:pass broken=break/VBN/0/root by/IN/5/case Bo/NNP/3/obl",
        "Glass/NN/3/nsubjpass was=be/VBD/3/auxpass broken=break/VBN/0/ROOT by/IN/3/agent Bo/NNP/4/pobj",
        [make_event("bo", "break", "glass", passive=True)],
    ),
    "passive without agent": (
        "The/DT/2/det mill/NN/4/nsubj:pass was=be/VBD/4/aux:pass built=build/VBN/0/root in/IN/6/case Leeds/NNP/4/obl",
        "The/DT/2/det mill/NN/4/nsubjpass was=be/VBD/4/auxpass built=build/VBN/0/ROOT in/IN/4/prep Leeds/NNP/5/pobj",
        [make_event(None, "build", "mill", passive=True, prepositions=make_prepositions("in", "leeds"))],
    ),
    "prepositional argument": (
        "The/DT/2/det farmer/NN/3/nsubj relied=rely/VBD/0/root on/IN/5/case rain/NN/3/obl",
        "The/DT/2/det farmer/NN/3/nsubj relied=rely/VBD/0/ROOT on/IN/3/prep rain/NN/4/pobj",
        [make_event("farmer", "rely", None, prepositions=make_prepositions("on", "rain"))],
    ),
    "subject relative": (
        *add_spacy_labels(
            "I/PRP/2/nsubj fed=feed/VBD/0/root the/DT/4/det dog/NN/2/obj that/WDT/6/nsubj bit=bite/VBD/4/acl:relcl the/DT/8/det vet/NN/6/obj"
        ),
        [make_event("i", "feed", "dog"), make_event("dog", "bite", "vet")],
    ),
    "object relative": (
        *add_spacy_labels("dog/NN/0/root that/WDT/4/obj Bo/NNP/4/nsubj fed=feed/VBD/1/acl:relcl"),
        [make_event("bo", "feed", "dog")],
    ),
    "relative with no pronoun": (
        *add_spacy_labels("dog/NN/0/root Bo/NNP/3/nsubj fed=feed/VBD/1/acl:relcl"),
        [make_event("bo", "feed", "dog")],
    ),
    "a time is not the missing object": (
        *add_spacy_labels("day/NN/0/root Bo/NNP/3/nsubj left=leave/VBD/1/acl:relcl"),
        [make_event("bo", "leave", None)],
    ),
    "stranded preposition": (
        "tool/NN/0/root Bo/NNP/3/nsubj relied=rely/VBD/1/acl:relcl on/IN/3/obl",
        "tool/NN/0/ROOT Bo/NNP/3/nsubj relied=rely/VBD/1/relcl on/IN/3/prep",
        [make_event("bo", "rely", None, prepositions=make_prepositions("on", "tool"))],
    ),
    "the no of a described noun stays outside": (
        *add_spacy_labels(
            "No/DT/2/det dog/NN/6/nsubj that/WDT/4/nsubj bit=bite/VBD/2/acl:relcl Bo/NNP/4/obj barked=bark/VBD/0/root"
        ),
        [make_event("dog", "bite", "bo"), make_event("dog", "bark", None, negated=True)],
    ),
    "participles": (
        "men=man/NNS/0/root carrying=carry/VBG/1/acl boxes=box/NNS/2/obj made=make/VBN/3/acl by/IN/6/case Bo/NNP/4/obl:agent",
        "men=man/NNS/0/ROOT carrying=carry/VBG/1/acl boxes=box/NNS/2/dobj made=make/VBN/3/acl by/IN/4/agent Bo/NNP/5/pobj",
        [make_event("man", "carry", "box"), make_event("bo", "make", "box", passive=True)],
    ),
    "coordinated subjects": (
        "Ann/NNP/6/nsubj ,/./3/punct Cy/NNP/1/conj and/CC/5/cc Bo/NNP/1/conj lifted=lift/VBD/0/root the/DT/8/det piano/NN/6/obj",
        "Ann/NNP/6/nsubj ,/./1/punct Cy/NNP/1/conj and/CC/3/cc Bo/NNP/3/conj lifted=lift/VBD/0/ROOT the/DT/8/det piano/NN/6/dobj",
        [make_event(name, "lift", "piano", coordinated=True) for name in ("ann", "cy", "bo")],
    ),
    "coordinated verbs": (
        "The/DT/2/det board/NN/3/nsubj met=meet/VBD/0/root and/CC/5/cc approved=approve/VBD/3/conj the/DT/7/det plan/NN/5/obj",
        "The/DT/2/det board/NN/3/nsubj met=meet/VBD/0/ROOT and/CC/3/cc approved=approve/VBD/3/conj the/DT/7/det plan/NN/5/dobj",
        [make_event("board", "meet", None), make_event("board", "approve", "plan")],
    ),
    "coordinated passives": (
        "It/PRP/4/nsubj:pass may/MD/4/aux be/VB/4/aux:pass built=build/VBN/0/root and/CC/6/cc sold=sell/VBN/4/conj",
        "It/PRP/4/nsubjpass may/MD/4/aux be/VB/4/auxpass built=build/VBN/0/ROOT and/CC/4/cc sold=sell/VBN/4/conj",
        [make_event(None, verb, "it", passive=True, modal="may") for verb in ("build", "sell")],
    ),
    "negation reaches over or": (
        "Bo/NNP/4/nsubj did=do/VBD/4/aux not/RB/4/advmod eat/VB/0/root or/CC/6/cc drink/VB/4/conj",
        "Bo/NNP/4/nsubj did=do/VBD/4/aux not/RB/4/neg eat/VB/0/ROOT or/CC/4/cc drink/VB/4/conj",
        [make_event("bo", "eat", None, negated=True), make_event("bo", "drink", None, negated=True)],
    ),
    "negation stops at but": (
        "Bo/NNP/4/nsubj did=do/VBD/4/aux not/RB/4/advmod eat/VB/0/root but/CC/6/cc drank=drink/VBD/4/conj",
        "Bo/NNP/4/nsubj did=do/VBD/4/aux not/RB/4/neg eat/VB/0/ROOT but/CC/4/cc drank=drink/VBD/4/conj",
        [make_event("bo", "eat", None, negated=True), make_event("bo", "drink", None)],
    ),
    "particle after the object": (
        *add_spacy_labels(
            "She/PRP/2/nsubj gave=give/VBD/0/root the/DT/4/det job/NN/2/obj up/RP/2/compound:prt"
        ),
        [make_event("she", "give up", "job")],
    ),
    "particle in a governor": (
        *add_spacy_labels(
            "She/PRP/2/nsubj Gave=give/VBD/0/root UP/RP/2/compound:prt smoking=smoke/VBG/2/xcomp"
        ),
        [make_event("she", "give up", None), make_event("she", "smoke", None, governor="give up")],
    ),
    **{
        f"negated by {form}": (
            f"drug/NN/4/nsubj did=do/VBD/4/aux {form}/RB/4/advmod block/VB/0/root enzyme/NN/4/obj",
            f"drug/NN/4/nsubj did=do/VBD/4/aux {form}/RB/4/neg block/VB/0/ROOT enzyme/NN/4/dobj",
            [make_event("drug", "block", "enzyme", negated=True)],
        )
        for form in ("not", "n't=not", "n't", "never")
    },
    "negated by no": (
        *add_spacy_labels("No/DT/2/det drug/NN/3/nsubj blocked=block/VBD/0/root it/PRP/3/obj"),
        [make_event("drug", "block", "it", negated=True)],
    ),
    "negated by nothing": (
        *add_spacy_labels("Bo/NNP/2/nsubj ate=eat/VBD/0/root nothing/NN/2/obj"),
        [make_event("bo", "eat", "nothing", negated=True)],
    ),
    "negated by no longer": (
        "Bo/NNP/4/nsubj no/RB/3/advmod longer=long/RBR/4/advmod sings=sing/VBZ/0/root",
        "Bo/NNP/4/nsubj no/RB/3/neg longer=long/RBR/4/advmod sings=sing/VBZ/0/ROOT",
        [make_event("bo", "sing", None, negated=True)],
    ),
    "negated by neither": (
        "Neither/CC/2/cc:preconj Ann/NNP/5/nsubj nor/CC/4/cc Bo/NNP/2/conj sang=sing/VBD/0/root",
        "Neither/CC/2/preconj Ann/NNP/5/nsubj nor/CC/2/cc Bo/NNP/2/conj sang=sing/VBD/0/ROOT",
        [make_event(name, "sing", None, negated=True, coordinated=True) for name in ("ann", "bo")],
    ),
    "negated by without": (
        "left=leave/VBD/0/root without/SCONJ/3/mark paying=pay/VBG/1/advcl rent/NN/3/obj",
        "left=leave/VBD/0/ROOT without/IN/1/prep paying=pay/VBG/2/pcomp rent/NN/3/dobj",
        [make_event(None, "pay", "rent", negated=True, governor="leave")],
    ),
    "not only denies nothing": (
        "Bo/NNP/4/nsubj not/RB/4/advmod only/RB/4/advmod sang=sing/VBD/0/root",
        "Bo/NNP/4/nsubj not/RB/4/neg only/RB/4/advmod sang=sing/VBD/0/ROOT",
        [make_event("bo", "sing", None)],
    ),
    "modal": (
        *add_spacy_labels("Police/NNS/3/nsubj may/MD/3/aux arrest/VB/0/root him=he/PRP/3/obj"),
        [make_event("police", "arrest", "he", modal="may")],
    ),
    "governing verb": (
        *add_spacy_labels(
            "Police/NNS/2/nsubj denied=deny/VBD/0/root arresting=arrest/VBG/2/xcomp him=he/PRP/3/obj"
        ),
        [make_event("police", "deny", None), make_event("police", "arrest", "he", governor="deny")],
    ),
    "object control": (
        "Ann/NNP/2/nsubj asked=ask/VBD/0/root Bo/NNP/2/obj to/TO/5/mark sing/VB/2/xcomp",
        "Ann/NNP/2/nsubj asked=ask/VBD/0/ROOT Bo/NNP/2/dobj to/TO/5/aux sing/VB/2/xcomp",
        [make_event("ann", "ask", "bo"), make_event("bo", "sing", None, governor="ask")],
    ),
    "reported": (
        *add_spacy_labels("Ann/NNP/2/nsubj said=say/VBD/0/root Bo/NNP/4/nsubj sang=sing/VBD/2/ccomp"),
        [make_event("ann", "say", None), make_event("bo", "sing", None, governor="say")],
    ),
    "condition": (
        *add_spacy_labels(
            "If/SCONJ/3/mark Bo/NNP/3/nsubj sings=sing/VBZ/5/advcl Ann/NNP/5/nsubj leaves=leave/VBZ/0/root"
        ),
        [make_event("bo", "sing", None, hypothetical=True), make_event("ann", "leave", None)],
    ),
    "an adverb that hedges": (
        *add_spacy_labels(
            "Police/NN/3/nsubj allegedly/RB/3/advmod beat/VBD/0/root Bo/NNP/3/obj and/CC/6/cc fled=flee/VBD/3/conj"
        ),
        [
            make_event("police", "beat", "bo", governor="allegedly"),
            make_event("police", "flee", None, governor="allegedly"),
        ],
    ),
    "according to": (
        "According=accord/VBG/3/case to/IN/1/fixed Ann/NNP/5/obl Bo/NNP/5/nsubj left=leave/VBD/0/root",
        "According=accord/VBG/5/prep to/IN/1/prep Ann/NNP/2/pobj Bo/NNP/5/nsubj left=leave/VBD/0/ROOT",
        [make_event("bo", "leave", None, governor="accord", prepositions=make_prepositions("accord", "ann"))],
    ),
    "an order": (
        *add_spacy_labels("Arrest/VB/0/root Bo/NNP/1/obj"),
        [make_event(None, "arrest", "bo", hypothetical=True)],
    ),
    "recipient of a passive": (
        *add_spacy_labels("Bo/NNP/3/nsubj:pass was=be/VBD/3/aux:pass given=give/VBN/0/root tea/NN/3/obj"),
        [make_event(None, "give", "tea", recipient="bo", passive=True)],
    ),
    "copula": (
        "The/DT/2/det mill/NN/4/nsubj is=be/VBZ/4/cop old/JJ/0/root",
        "The/DT/2/det mill/NN/3/nsubj is=be/AUX/0/ROOT old/JJ/3/acomp",
        [],
    ),
}


@pytest.mark.parametrize("scheme_index", [0, 1], ids=["ud", "spacy"])
@pytest.mark.parametrize("case", CASES)
def test_events_match_expected(case, scheme_index, write_file):
    events, expected = polyad.events(write_file(conllu(CASES[case][scheme_index]))), CASES[case][2]
    assert events.select(list(make_event(None, None, None))).to_dicts() == expected
    expected_factual = [
        not (event_row["negated"] or event_row["modal"] or event_row["governor"] or event_row["hypothetical"])
        for event_row in expected
    ]
    assert events["factual"].to_list() == ([False, False] if case == "condition" else expected_factual)


def test_roles_ignore_word_order(write_file):
    parse = "Den=der/DET/2/det Mann/NOUN/3/obj beißt=beißen/VERB/0/root der/DET/5/det Hund/NOUN/3/nsubj"
    assert polyad.events(write_file(conllu(parse))).select("subject", "verb", "object").rows() == [
        ("hund", "beißen", "mann")
    ]


def test_separable_verb_has_one_lemma(write_file):
    separated = "Er/PRON/2/nsubj gibt=geben/VERB/0/root auf/ADP+PTKVZ/2/compound:prt"
    joined = "Er/PRON/3/nsubj hat=haben/AUX/3/aux aufgegeben=aufgeben/VERB/0/root"
    assert polyad.events(write_file(conllu(separated, joined)))["verb"].to_list() == ["aufgeben"] * 2


@pytest.mark.parametrize("scheme_index", [0, 1], ids=["ud", "spacy"])
def test_report_counts_copulas(scheme_index, write_file, tmp_path):
    report = polyad.index(write_file(conllu(CASES["copula"][scheme_index])), tmp_path / "store")
    assert (report["skipped"]["verbs that only link (be)"], report["events"]["in all"]) == (1, 0)


def test_all_modifiers_pair_with_noun(write_file, tmp_path):
    parse = "big/JJ/6/amod red/JJ/6/amod and/CC/4/cc blue/JJ/2/conj toy/NN/6/compound car/NN/0/root"
    polyad.index(write_file(conllu(parse)), tmp_path / "store")
    assert pl.read_parquet(tmp_path / "store/shard-00000/pairs.parquet").rows() == [
        (0, 5),
        (1, 5),
        (3, 5),
        (4, 5),
    ]


@pytest.mark.parametrize(("conjunct_count", "expected_count"), [(30, 900), (40, 0)])
def test_coordination_expansion_is_limited(conjunct_count, expected_count, write_file, tmp_path):
    tokens = ["a/NN/2/nsubj", "saw/VBD/0/root", "b/NN/2/obj"] + ["c/NN/1/conj", "d/NN/3/conj"] * (
        conjunct_count - 1
    )
    report = polyad.index(write_file(conllu(" ".join(tokens))), tmp_path / "store")
    assert report["events"]["in all"] == expected_count
    assert report["skipped"]["verbs with too many conjuncts"] == (not expected_count)
