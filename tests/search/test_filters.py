"""Tests of the filters that all corpus commands share. The corpus here is model-written."""

import polars as pl
import pytest
from openpyxl import load_workbook
from parses import clause, conllu

import polyad
from polyad import PolyadError
from polyad.search import search
from polyad.search.external_metadata import join_metadata
from polyad.search.metadata_fields import group_documents
from polyad.search.metadata_filter import filter_documents

DOCUMENTS = pl.DataFrame(
    {
        "document": list("abcde"),
        "meta_year": ["999", "1901", "1909", "1910", None],
        "meta_Date": ["1914-07-01", "1914-07-28", "1914-08-02", "1920-01-01", "n.d."],
        "meta_party": ["Whig", "Tory", "whig ", "Anti-Mason", "Tory"],
    }
)
NOVEL = "# newdoc id = one\n# meta::part = =1+1\n" + conllu(
    "Miss/NNP/2/compound Varley/NNP/3/nsubj wrote=write/VBD/0/root letters=letter/NNS/3/obj",
    "Mr/NNP/2/compound Varley/NNP/3/nsubj wrote=write/VBD/0/root",
    "Nan/NNP/2/nsubj gave=give/VBD/0/root Tom/NNP/2/iobj bread/NN/2/obj",
    "Anne/NNP/2/nsubj cut/VBD/0/root bread/NN/2/obj with/IN/5/case knives=knife/NNS/2/obl",
    "She/PRP/2/nsubj cut/VBD/0/root bread/NN/2/obj with/IN/5/case it/PRP/2/obl",
    clause("cook", "cut", "bread"),
)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (None, "abcde"),
        ("party=whig", "ac"),
        (["party=Whig", "party=Anti-Mason"], "acd"),
        ("party != Whig", "bde"),
        ("year=1901..1909", "bc"),
        ("year=1900-1909", "bc"),
        ("year=..1901", "ab"),
        (["year>=1901", "year<1910", "party=Whig"], "c"),
        ("date=1914", "abc"),
        ("date=1914-07", "ab"),
        ("date=1914-07-28..1914-08", "bc"),
        ({"year": range(1901, 1910)}, "bc"),
        ({"year": [999, 1910], "document": "d"}, "d"),
    ],
)
def test_where_selects_documents(where, expected):
    assert "".join(DOCUMENTS["document"].filter(filter_documents(DOCUMENTS, where))) == expected


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("party=Wig", "Anti-Mason, Tory, Whig"),
        ("era=late", "year, Date, party"),
        ("party=1..2", "need numbers"),
    ],
)
def test_where_rejects_invalid_conditions(where, message):
    with pytest.raises(PolyadError, match=message):
        filter_documents(DOCUMENTS, where)


@pytest.mark.parametrize(
    ("by", "expected_names", "expected_ids"),
    [
        ("year", ["999", "1901", "1909", "1910"], [0, 1, 2, 3, -1]),
        ("year:500", ["500", "1000", "1500"], [0, 2, 2, 2, -1]),
        ("date:10", ["1910", "1920"], [0, 0, 0, 1, -1]),
        ("party", ["Anti-Mason", "Tory", "Whig"], [2, 1, 2, 0, 1]),
    ],
)
def test_groups_are_sorted_by_value(by, expected_names, expected_ids):
    groups = group_documents(DOCUMENTS, by)
    assert (groups.names, groups.document_group_ids.tolist()) == (expected_names, expected_ids)


@pytest.mark.parametrize(
    "table",
    [
        "Anne,Nan,Miss Varley\n",
        "name;alias\nAnne;Nan\nAnne;miss varley\n",
        "Alias,Name,Note\nNan,Anne,her pet name\nMiss Varley,Anne,\n",
        'character,aliases\nAnne,"Nan, Miss Varley"\n',
        'Name,Nicknames\nAnne,"Nan\nMiss Varley"\n',
        "name,alias\nAnne,Nan\n\uff21nne.,Miss Varley\n---,---\n",
    ],
)
def test_aliases_merge_names(write_file, table):
    corpus, aliases = write_file(NOVEL), write_file(table, "aliases.csv")
    for query in ("Anne", "nan"):
        hits = search(corpus, subject=query, aliases=aliases).table()
        assert hits.select("subject", "subject_name").rows() == [
            ("anne", name) for name in ("Miss Varley", "Nan", "Anne")
        ]
    counts = search(corpus, verb="write", aliases=aliases).count_by("subject")
    assert counts["subject"].to_list() == ["anne", "varley"]


def test_ambiguous_alias_is_rejected(write_file):
    with pytest.raises(PolyadError, match="line 2: 'miss varley' is listed under both"):
        search(
            write_file(NOVEL),
            verb="write",
            aliases=write_file("Anne,Miss Varley\nJane,Miss Varley\n", "aliases.csv"),
        )


def test_recipients_and_prepositions_are_roles(write_file):
    corpus = write_file(NOVEL)
    assert search(corpus, recipient="Tom").table()["verb"].to_list() == ["give"]
    assert len(search(corpus, preposition="with")) == 2
    hits = search(corpus, verb="cut", preposition="with a knife")
    assert hits.table()["subject"].to_list() == ["anne"]
    assert hits.notes == ["Left out 1 event with a pronoun after 'with'."]
    assert search(corpus, verb="cut").count_by("with")["with"].to_list() == ["it", "knife", None]


def test_output_formats_agree_and_escape_formulas(write_file, tmp_path):
    hits = search(write_file(NOVEL), verb="cut")
    for suffix in ("parquet", "xlsx", "tsv"):
        hits.save(tmp_path / f"hits.{suffix}")
    assert pl.read_parquet(tmp_path / "hits.parquet").equals(hits.table())
    sheet = load_workbook(tmp_path / "hits.xlsx").active
    assert list(sheet.values) == [tuple(hits.table().columns), *hits.table().rows()]
    assert {cell.data_type for row in sheet for cell in row if cell.value == "=1+1"} == {"s"}
    assert pl.read_csv(tmp_path / "hits.tsv", separator="\t")["meta_part"][0] == "'=1+1"


def annotate_entities(sentence, *entities):
    rows = conllu(sentence).splitlines()
    return "".join(
        row[:-1] + f"Entity={entity}\n" if entity else row + "\n"
        for row, entity in zip(rows, [*entities, ""], strict=True)
    )


def test_coreference_annotations_resolve_mentions(write_file):
    story = (
        annotate_entities(
            "Miss/NNP/2/compound Varley/NNP/3/nsubj fed=feed/VBD/0/root hens=hen/NNS/3/obj",
            "(e1-person-2",
            "e1)",
            "",
            "(e2-animal-1)",
        )
        + annotate_entities(
            "She/PRP/2/nsubj sold=sell/VBD/0/root them=they/PRP/2/obj", "(e1-person-1)", "", "(e2-animal-1)"
        )
        + annotate_entities("The/DT/2/det girl/NN/3/nsubj wept=weep/VBD/0/root", "(e1-person-2", "e1)", "")
        + annotate_entities(
            "Tom/NNP/4/nsubj and/CC/3/cc Bo/NNP/1/conj came=come/VBD/0/root", "(e3-person-1", "", "e3)", ""
        )
        + annotate_entities("They/PRP/2/nsubj sang=sing/VBD/0/root", "(e3-person-1)", "")
    )
    other_document = annotate_entities("She/PRP/2/nsubj left=leave/VBD/0/root", "(e1-person-1)", "")
    corpus = write_file(f"# newdoc id = a\n{story}# newdoc id = b\n{other_document}")
    actual = search(corpus, subject="Miss Varley").table()
    assert actual.select("subject", "subject_name", "verb", "object").rows() == [
        ("varley", "Miss Varley", "feed", "hen"),
        ("varley", "she", "sell", "hen"),
        ("varley", "girl", "weep", None),
    ]
    assert search(corpus, subject="Tom").table()["verb"].to_list() == ["come"]
    assert len(search(corpus, subject="girl")) == 1


def test_global_entity_ids_span_documents(write_file):
    first = annotate_entities("Nan/NNP/2/nsubj wept=weep/VBD/0/root", "(e1-person-1)", "")
    second = annotate_entities("She/PRP/2/nsubj left=leave/VBD/0/root", "(e1-person-1)", "")
    corpus = write_file(
        f"# newdoc id = a\n# global.Entity = eid-etype-head\n{first}# newdoc id = b\n{second}"
    )
    assert search(corpus, subject="Nan").table()["verb"].to_list() == ["weep", "leave"]


def test_events_supports_filters_and_metadata(write_file, run_cli, tmp_path):
    corpus = write_file(
        NOVEL + "# newdoc id = two\n# meta::year = 1902\n" + conllu(clause("dog", "bite", "man"))
    )
    all_events = polyad.events(corpus)
    assert all_events.select("document", "meta_part", "meta_year").rows()[-2:] == [
        ("one", "=1+1", None),
        ("two", None, "1902"),
    ]
    assert polyad.events(corpus, status="all").drop("subject").equals(all_events.drop("subject"))
    rows = run_cli("events", corpus, "--where", "year=1902", "--json").rows
    assert [row["verb"] for row in rows] == ["bite"]
    assert "Tom" in run_cli("events", corpus, "--recipient", "tom").stdout
    assert run_cli("events", corpus, "-o", tmp_path / "events.csv").exit_code == 0
    assert pl.read_csv(tmp_path / "events.csv")["verb"].to_list() == all_events["verb"].to_list()


def test_external_metadata_and_directory_fields(write_file, tmp_path, caplog):
    for name in ("north/a", "north/b.1", "south/a", "south/c"):
        write_file(conllu(clause("dog", "bite", "man")), f"in/{name}.conllu")
    table = write_file(
        "Catalogue\nID,File,year\n1,north\\a.txt,1901\n2,b.1.txt,1902\n3,south/a,1902\n", "in/list.csv"
    )
    assert search(tmp_path / "in", verb="bite", metadata=table).count_by("folder", "year")[:, :3].rows() == [
        ("north", "1901", 1),
        ("north", "1902", 1),
        ("south", "1902", 1),
        ("south", None, 1),
    ]
    assert "no row for 1 of the documents, such as 'south/c'" in caplog.text
    with pytest.raises(PolyadError, match="line 2: 'a' could be 'north/a' or 'south/a'"):
        search(tmp_path / "in", verb="bite", metadata=write_file("file,year\na,1901\n", "list.csv"))


def test_count_by_lists_empty_bins(write_file):
    rows = [(1881, "bite", "x"), (1899, "feed", "x"), (1912, "bite", "y"), (1925, "feed", "y")]
    corpus = write_file(
        "".join(
            f"# newdoc id = d{year}\n# meta::year = {year}\n# meta::part = {part}\n"
            + conllu(clause("dog", verb, "man"))
            for year, verb, part in rows
        )
    )
    counts = search(corpus, verb="bite").count_by("year:10")
    assert counts[:, :2].rows() == [("1880", 1), ("1890", 0), ("1900", 0), ("1910", 1), ("1920", 0)]
    counts = search(corpus, verb="bite", where="year>1890").count_by("part", "year:20")
    assert counts[:, :3].rows() == [("y", "1880", 0), ("y", "1900", 1), ("y", "1920", 0)]


def test_metadata_overrides_only_listed_documents(write_file):
    documents = pl.DataFrame({"document": ["007", "Emma", "Kim"], "meta_year": ["1", "2", "3"]})
    table = write_file("file,Year\n7,1953\nEMMA.TXT,1815\n", "list.csv")
    assert join_metadata(documents, table).rows() == [("007", "1953"), ("Emma", "1815"), ("Kim", "3")]


def test_metadata_rejects_unquoted_separator(write_file):
    table = write_file("id,author,year\na,Kipling,1901\nc,Eliot,1871\nb,Austen, Jane,1815\n", "list.csv")
    with pytest.raises(PolyadError, match="line 4: the row has 4 cells"):
        join_metadata(DOCUMENTS, table)


def test_unmatched_alias_is_reported(write_file, caplog):
    assert len(search(write_file(NOVEL), subject="Anne", aliases={"Anne": ["Nan", "Miss Varly"]})) == 2
    assert "match nothing in the corpus: 'miss varly'." in caplog.text
