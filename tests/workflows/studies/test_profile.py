"""The corpus here is model-written."""

import numpy as np
import pytest
from parses import clause, conllu
from scipy.stats import chi2_contingency, sem, t

import polyad
from polyad.workflows.studies.profile import compute_signed_g2

TOWN = (
    "# newdoc id = a\n# meta::year = 1901\n"
    + conllu(
        *[clause("miner", "see", "town"), clause("clerk", "see", "town"), clause("mayor", "see", "town")] * 3,
        *[clause("miner", "dig", "coal")] * 2,
        "Miners=miner/NNS/3/nsubj:pass were=be/VBD/3/aux:pass arrested=arrest/VBN/0/root",
        "Miners=miner/NNS/3/nsubj never/RB/3/advmod rioted=riot/VBD/0/root",
        "Bo/NNP/2/nsubj gave=give/VBD/0/root miners=miner/NNS/2/iobj bread/NN/2/obj",
        "Bo/NNP/2/nsubj voted=vote/VBD/0/root against/IN/5/case tired/JJ/5/amod miners=miner/NNS/2/obl",
        "Miners=miner/NNS/4/nsubj are=be/VBP/4/cop a/DT/4/det burden/NN/0/root",
        "Miners=miner/NNS/4/nsubj are=be/VBP/4/cop not/RB/4/advmod rich/JJ/0/root",
        "miners=miner/NNS/3/nmod:poss '/PART/1/case wives=wife/NNS/4/nsubj came=come/VBD/0/root",
        "Tam/NNP/3/nsubj miner/NN/1/appos came=come/VBD/0/root",
        "They/PRP/2/nsubj dug=dig/VBD/0/root coal/NN/2/obj",
    )
    + "# newdoc id = b\n# meta::year = 1912\n"
    + conllu("Miners=miner/NNS/2/nsubj have/VBP/0/root lamps=lamp/NNS/2/obj", clause("miner", "see", "town"))
)


@pytest.fixture
def corpus(write_file):
    return write_file(TOWN)


def get_words_by_relation(study):
    words = {}
    for row in study:
        words.setdefault(row["relation"], []).append(row["word"])
    return words


def test_relations_are_ranked_by_association(corpus):
    study = polyad.profile(corpus, "miners", preposition="against")
    assert get_words_by_relation(study) == {
        "does": ["have", "dig", "see"],
        "undergoes": ["arrest"],
        "receives": ["give"],
        "is given": ["bread"],
        "has": ["lamp", "wife"],
        "is": ["burden"],
        "is called": ["tam", "tired"],
        "is done against": ["vote"],
    }
    assert study.table().filter(word="see").select("count", "documents").row(0) == (4, 2)
    assert study.sentences().filter(word="see")["meta_year"].to_list() == ["1901"] * 3 + ["1912"]
    assert "Left out 1 event with a pronoun as subject." in study.notes


def test_profile_by_group_and_status(corpus):
    rows = polyad.profile(corpus, "miner", by="year:10").table().filter(word="see")
    assert rows.select("group", "count").rows() == [("1900", 3), ("1910", 1)]
    assert get_words_by_relation(polyad.profile(corpus, "miner", status="negated")) == {
        "does": ["riot"],
        "is": ["rich"],
    }


def test_association_matches_g_test():
    expected = chi2_contingency([[5, 15], [10, 170]], correction=False, lambda_="log-likelihood").statistic
    assert compute_signed_g2(*np.array([[5], [20], [15], [200]])) == pytest.approx([expected])


def test_verb_score_interval_is_over_documents(write_file):
    verbs = ["order", "obey", "order", "order", "wait"]
    corpus = write_file(
        "".join(
            f"# newdoc id = {n}\n" + conllu(clause("queen", verb, "cook")) for n, verb in enumerate(verbs)
        )
    )
    scores = write_file("verb,agency,power,note\norders,agency_pos,2,x\nobeys,agency_neg,,y\n", "scores.csv")
    rows = {(row["score"], row["role"]): row for row in polyad.profile(corpus, "queen", scores=scores)}
    agency_row = rows["agency", "subject"]
    assert (agency_row["mean"], agency_row["scored"], agency_row["events"]) == (0.5, 4, 5)
    assert (agency_row["low"], agency_row["high"]) == pytest.approx(
        t.interval(0.95, 3, 0.5, sem([1, -1, 1, 1]))
    )
    assert (rows["power", "subject"]["mean"], rows["power", "object"]["mean"]) == (2, None)
    with pytest.raises(polyad.PolyadError, match="line 3: the agency 'low' is not a number"):
        polyad.profile(corpus, "queen", scores=write_file("verb,agency\norder,1\nobey,low\n", "bad.csv"))


@pytest.mark.parametrize("options", [[], ["--by", "year"], ["--by", "year", "--scores", "scores.csv"]])
def test_cli_prints_and_plots(corpus, run_cli, write_file, tmp_path, monkeypatch, options):
    monkeypatch.chdir(write_file("verb,$^agency$\ndig,1\nsee,0\n", "scores.csv").parent)
    result = run_cli("profile", corpus, "miner", *options, "--figure", "miner.png")
    assert ("0.400" if "--scores" in options else "dig 2") in result.stdout
    assert (tmp_path / "miner.png").read_bytes().startswith(b"\x89PNG")
    assert "Try: miner" in run_cli("profile", corpus, "minner").stderr
