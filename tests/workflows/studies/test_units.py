"""The corpora here are generated."""

import numpy as np
import polars as pl
import pytest
from parses import clause, conllu
from scipy.stats import sem, t

import polyad
from polyad.search.metadata_fields import Groups, group_documents
from polyad.workflows.studies.keyness import compare_groups
from polyad.workflows.studies.units import Units, select_units

ROWS = range(48)
AUTHORS = [f"author {i // 4}" for i in ROWS]
SIDES = ["left" if i < 24 else "right" for i in ROWS]
FACTORY = "workers=worker/NNS/2/nsubj built=build/VBD/0/root steel/NN/4/compound plants=plant/NNS/2/obj"
GARDEN = "gardeners=gardener/NNS/2/nsubj watered=water/VBD/0/root leafy/JJ/4/amod plants=plant/NNS/2/obj"


def infer_units(by="side", **fields):
    columns = {f"meta_{name}": values for name, values in ({"side": SIDES} | fields).items()}
    documents = pl.DataFrame({"document": [f"d{i}" for i in ROWS], **columns})
    notes = []
    return select_units(documents, group_documents(documents, by), None, notes), " ".join(notes)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"book": [f"b{i // 2}" for i in ROWS], "author": AUTHORS}, ("author", 12)),
        ({"author": ["author 11", *AUTHORS[1:]]}, ("author", 13)),  # one author is on both sides
        ({"author": [None, None, *AUTHORS[2:]]}, ("author", 14)),
        ({"author": ["Unknown" if i % 4 < 2 else AUTHORS[i] for i in ROWS]}, ("author", 36)),
        ({"author": AUTHORS, "wing": ["a"] * 24 + ["b"] * 12 + ["c"] * 12}, ("author", 12)),
        ({"genre": [f"g{i % 6}" for i in ROWS]}, ("document", 48)),  # crossed
        ({"code": [side[0] for side in SIDES]}, ("document", 48)),
        ({"language": ["fr", "fr", *["en"] * 44, "de", "de"]}, ("document", 48)),
        ({"length": ["101", *[str(100 + i) for i in ROWS[1:]]]}, ("document", 48)),  # one tie
    ],
)
def test_infers_coarsest_nested_field(fields, expected):
    units, _ = infer_units(**fields)
    assert (units.field, len(units.group_ids)) == expected


def test_notes_name_unit_and_confounded_field():
    _, note = infer_units(author=[None, "author 11", *AUTHORS[2:]], editor=[side[0] for side in SIDES])
    assert "Each side has its own editor" in note
    assert "12 values, 1 of them in more than one group; each document without one (1)" in note


@pytest.mark.parametrize("by", ["year", "year:10", "Year:10"])
def test_infers_field_nested_in_trend(by):
    assert infer_units(by, year=[str(1900 + i) for i in ROWS], author=AUTHORS)[0].field == "author"


@pytest.mark.parametrize("is_trend", [False, True])
def test_author_effects_keep_false_alarm_rate(is_trend):
    rng = np.random.default_rng(0)
    authors = np.arange(96) // 6
    rates = rng.dirichlet(np.full(20, 3), 16)
    items = np.concatenate([rng.choice(20, 100, p=rates[author]) for author in authors])
    documents, alarms = np.repeat(np.arange(96), 100), np.zeros(2)
    for _ in range(30):
        ranks = rng.permutation(16)[authors]
        labels = (ranks * 6 + np.arange(96) % 6) // 16 if is_trend else ranks % 2  # a trend splits authors
        names = [str(label) for label in range(labels.max() + 1)]
        groups = Groups("side", names, labels, np.arange(6.0) if is_trend else None)
        for column, units in enumerate([Units.from_values("author", authors, labels), None]):
            alarms[column] += compare_groups(documents, items, groups, 5, units)["significant"].any()
    assert alarms[0] <= 3
    assert alarms[1] >= 25


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Four authors with eight documents each. The two on the left write of gardens, and the others of factories."""
    path = tmp_path_factory.mktemp("units") / "corpus.conllu"
    path.write_text(
        "".join(
            f"# newdoc id = {i}\n# meta::author = a{i // 8}\n# meta::side = {'left' if i < 16 else 'right'}\n"
            + conllu(
                *[GARDEN if i < 16 else FACTORY] * 3, clause("queen", "obey" if i < 8 else "order", "cook")
            )
            for i in range(32)
        )
    )
    return path


@pytest.mark.parametrize(("name", "words"), [("contrast", []), ("narratives", []), ("shift", ["plant"])])
def test_studies_default_to_nested_field(corpus, run_cli, name, words):
    result = run_cli(name, corpus, *words, "--by", "side", "--json")
    assert not any(row["significant"] for row in result.rows)  # two authors a side allow only three splits
    assert "The unit of the test is author" in result.stderr
    study = getattr(polyad, name)(corpus, *words, by="side", unit="document")
    assert (study.unit, study.rows["significant"].any()) == ("document", True)


def test_score_interval_is_over_units(corpus):
    study = polyad.profile(corpus, "queen", by="side", scores={"order": 1, "obey": -1})
    row = study.rows.filter(role="subject", group="left").row(0, named=True)
    assert (row["low"], row["high"]) == pytest.approx(t.interval(0.95, 1, 0, sem([-1, 1])))
    assert (row["documents"], study.unit) == (16, "author")


def test_rejects_unknown_unit(corpus):
    with pytest.raises(polyad.PolyadError, match="no field 'editor'"):
        polyad.contrast(corpus, by="side", unit="editor")
