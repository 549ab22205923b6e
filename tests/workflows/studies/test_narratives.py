"""The corpora here are model-written."""

import pytest
from parses import clause, conllu

import polyad

NEGATED_CLAUSE = "{}/NN/3/nsubj never/RB/3/advmod {}/VBD/0/root {}/NN/3/obj"


def get_clusters(study):
    """Return the sorted distinct sentences of cluster narrative."""
    clusters = study.sentences().group_by("narrative").agg("example")["example"].to_list()
    return sorted(sorted(set(cluster)) for cluster in clusters)


def test_paraphrases_merge_unlike_reversals_and_negations(write_file):
    corpus = conllu(
        *[clause("doctor", "buy", "car")] * 2,
        "automobile/NN/3/nsubj:pass was=be/VBD/3/aux:pass purchased=purchase/VBN/0/root by/IN/5/case physician/NN/3/obl:agent",
        NEGATED_CLAUSE.format("doctor", "buy", "car"),
        clause("doctor", "visit", "physician"),
        clause("physician", "visit", "doctor"),
        "They/PRP/2/nsubj buy/VBD/0/root car/NN/2/obj",
    )
    study = polyad.narratives(write_file(corpus), status="all", min_count=1)
    assert get_clusters(study) == [
        ["automobile was purchased by physician", "doctor buy car"],
        ["doctor never buy car"],
        ["doctor visit physician"],
        ["physician visit doctor"],
    ]
    top_row = next(iter(study))
    assert (top_row["label"], top_row["count"]) == ("doctor/physician buy/purchase car/automobile", 3)
    assert top_row["wordings"] == "doctor buy car (2); physician purchase automobile (1)"
    assert "doctor buy car [negated]" in study.table()["label"]
    assert "Left out 1 event with a pronoun as subject or object." in study.notes


def test_different_names_never_merge(write_file):
    names = [f"{name}/NNP/2/nsubj invaded=invade/VBD/0/root island/NN/2/obj" for name in ("France", "Spain")]
    assert len(polyad.narratives(write_file(conllu(*names * 2)))) == 2


def test_varied_subjects_leave_role_open(write_file):
    subjects = ["king", "storm", "committee", "law", "bank", "army", "village", "war", "school", "ship"]
    corpus = write_file(conllu(*(clause(subject, "raise", "tax") for subject in subjects)))
    assert polyad.narratives(corpus).table().select("label", "subject", "count").rows() == [
        ("(various) raise tax", None, 10)
    ]
    assert polyad.narratives(corpus, strict=True, min_count=5).table().is_empty()


def test_language_mismatch_merges_only_identical_words(write_file):
    sentence = "Bauer/NOUN+NN/2/sb kaufte=kaufen/VERB+VVFIN/0/ROOT {}/NOUN+NN/2/oa"
    study = polyad.narratives(write_file(conllu(*map(sentence.format, ["Auto", "Auto", "Car", "Car"]))))
    assert study.table()["label"].to_list() == ["bauer kaufen auto", "bauer kaufen car"]
    assert "not of this language" in study.notes[0]


def test_narratives_ignores_intransitive_events(write_file):
    intransitive = "Dogs=dog/NNS/2/nsubj bark/VBP/0/root"
    assert polyad.narratives(write_file(conllu(intransitive)), min_count=1).table().is_empty()
    mixed_corpus = write_file(conllu(intransitive, clause("dog", "chase", "cat")), "mixed.conllu")
    assert polyad.narratives(mixed_corpus, min_count=1).table()["label"].to_list() == ["dog chase cat"]


@pytest.mark.parametrize("by", [[], ["--by", "side"]])
def test_cli_lists_and_contrasts(write_file, run_cli, tmp_path, by):
    corpus = write_file(
        "".join(
            f"# newdoc id = {n}\n# meta::side = {'ab'[n % 2]}\n"
            + conllu(
                *[clause("chef", "cook", "soup")] * 9, *[clause("doctor", "buy", "car")] * (1 + 5 * (n % 2))
            )
            for n in range(16)
        )
    )
    assert "doctor buy car" in run_cli("narratives", corpus, *by, "--figure", tmp_path / "a.svg").stdout
    assert "doctor buy car" in (tmp_path / "a.svg").read_text()
    if by:
        row = next(row for row in run_cli("narratives", corpus, *by, "--json").rows if row["verb"] == "buy")
        assert (row["count_a"], row["count_b"], row["significant"]) == (8, 48, True)


@pytest.mark.parametrize("repeat_count", [1, 12])
def test_antonyms_and_reversals_never_merge(write_file, repeat_count):
    events = [("firm", verb, "price") for verb in ("raise", "lower", "increase", "reduce", "decrease")]
    events += [("dog", "chase", "cat"), ("cat", "chase", "dog"), ("kitten", "chase", "puppy")]
    events += [("judge", "praise", noun) for noun in ("man", "woman")]
    study = polyad.narratives(
        write_file(conllu(*(clause(*event) for event in events * repeat_count))), min_count=1
    )
    incompatible_pairs = [
        (f"firm {up} price", f"firm {down} price")
        for up in ("raise", "increase")
        for down in ("lower", "reduce", "decrease")
    ]
    incompatible_pairs += [
        ("dog chase cat", "cat chase dog"),
        ("dog chase cat", "kitten chase puppy"),
        ("judge praise man", "judge praise woman"),
    ]
    clusters = [set(cluster) for cluster in get_clusters(study)]
    assert set().union(*clusters) == {" ".join(event) for event in events}
    assert not [pair for pair in incompatible_pairs for cluster in clusters if set(pair) <= cluster]
