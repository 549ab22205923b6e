"""Uploads of stimuli and corpora: pastes, saved corrections, links, downloads and failures."""

import html
import io
import re
import shlex
from dataclasses import replace

import polars as pl
import pytest

import polyad
from polyad.corpus.store import ReadOptions
from polyad.explorer import indexing_process
from polyad.explorer.app import create_app
from polyad.explorer.uploads import UploadStore


@pytest.fixture
def isolated_state(state, tmp_path):
    isolated_state = replace(state, uploads=UploadStore(tmp_path / "uploads"), indexing_jobs={})
    yield isolated_state
    isolated_state.close()


@pytest.fixture
def client(isolated_state):
    return create_app(isolated_state).test_client()


def get_page(client, url):
    while (response := client.get(url, follow_redirects=True)).status_code == 202:
        pass
    return response


def find_all(pattern, response):
    return [html.unescape(match) for match in re.findall(pattern, response.text, re.DOTALL)]


def upload_stimuli(client, text, name="items.csv"):
    return client.post("/stimuli", data={"table": (io.BytesIO(text.encode()), name)}).location


def download_scores(client, url):
    return get_page(client, find_all(r'href="([^"]*scored\.csv[^"]*)"', get_page(client, url))[0]).data


def run_displayed_command(client, url, run_cli, output_path):
    _, *arguments, _ = shlex.split(find_all("<code>(polyad .*?)</code>", get_page(client, url))[0])
    assert run_cli(*arguments, output_path).exit_code == 0
    return output_path.read_bytes()


def index_corpus(client, state, **files):
    data = {field: (io.BytesIO(text.encode()), name) for field, (name, text) in files.items()}
    url = client.post("/corpora", data=data).location
    (job,) = state.indexing_jobs.values()
    job.wait()
    return url, job


@pytest.mark.parametrize(
    "lines",
    [
        ["The dog bites the man", "The chef cooks the soup.", "The man bites the dog."],
        ["Today, the dog bites the man.", "Today, the chef cooks the soup."],
        ["Dogs", "The dog bites the man."],
        ['"Run," the chef said; he paid 1,500.', '"Sit," the man said; he paid 2,500.'],
        ["Place, he said, is everything.", "The dog bites the man."],
    ],
    ids=["no stop", "comma", "one word", "punctuation", "header word"],
)
@pytest.mark.parametrize("header", ["", "Sentence\r\n"], ids=["bare", "header"])
def test_paste_keeps_every_line(client, header, lines):
    url = client.post("/stimuli", data={"pasted": header + "\r\n".join(lines)}).location
    assert pl.read_csv(download_scores(client, url))["sentence"].to_list() == lines


@pytest.mark.parametrize("prefix", ["item\tsentence\n1\t", "item, sentence\n1, ", "1;The dog bites.\n2;"])
def test_paste_keeps_columns(client, prefix):
    url = client.post("/stimuli", data={"pasted": f"{prefix}The chef cooks the soup."}).location
    assert "The chef cooks the soup." in find_all(r'\?q=([^"]*)', get_page(client, url))[-1].replace("+", " ")
    assert re.search(rb"\n\d[\t,;] ?The chef", download_scores(client, url))


def test_rejected_paste_is_restored(client):
    text = 'item,sentence\n1,"The <dog> bites.\n2,The chef cooks.'
    response = client.post("/stimuli", data={"pasted": text})
    assert response.status_code == 400
    assert find_all(r"<textarea[^>]*>\n(.*?)</textarea>", response) == [text]


@pytest.mark.parametrize("cell", ["dog " * 6_000, "x" * 200_000], ids=["words", "characters"])
def test_long_cell_is_truncated(client, cell):
    url = upload_stimuli(client, f"sentence\nThe dog bites the man.\n{cell}\n")
    page = get_page(client, url)
    assert "1 of 2 rows are ok" in page.text
    assert len(page.text) < 30_000
    assert pl.read_csv(download_scores(client, url))["sentence"][1] == cell


def test_download_keeps_signed_labels(client, run_cli, tmp_path):
    url = upload_stimuli(client, "condition,sentence\n+animate,The dog bites.\n-animate,The soup bites.\n")
    content = download_scores(client, url)
    assert pl.read_csv(content)["condition"].to_list() == ["+animate", "-animate"]
    assert content == run_displayed_command(client, url, run_cli, tmp_path / "scored.csv")


@pytest.mark.parametrize(
    ("table", "measure"),
    [
        ("subject,verb,object,instrument\nbutcher,slice,ham,cleaver\n", "plausibility"),
        ("subject,verb,object,recipient\nclerk,hand,form,visitor\n", "plausibility"),
        ("subject,verb,object\nfarmers,plant,*beans*\n", "target_fit"),
        ("adjective,noun\nmean,dog\n", "plausibility"),
        ("sentence\nThe old dog chased the *dog*.\n", "target_fit"),
        ("sentence,target\nShe opens doors.,open\n", "target_fit"),
    ],
)
def test_row_link_has_same_score(isolated_state, table, measure):
    client = create_app(replace(isolated_state, model=polyad.load())).test_client()
    url = upload_stimuli(client, table)
    (link,) = find_all('class="sentence-link" href="([^"]*)"', get_page(client, url))
    expected_score = pl.read_csv(download_scores(client, url))[measure][0]
    assert find_all('class="plausibility">(.*?)<', get_page(client, link)) == [f"{expected_score:.1f}"]


def test_indexing_failure_persists_until_dismissed(client, isolated_state):
    url, _ = index_corpus(client, isolated_state, files=("blank.txt", " \n"))
    assert "“blank” could not be indexed" in get_page(client, "/compare").text
    for _ in range(2):
        assert "contains no text" in get_page(client, "/corpora").text
    assert "blank" not in get_page(client, "/compare").text
    assert "blank" not in client.post(f"{url}/dismiss", follow_redirects=True).text


@pytest.mark.parametrize(
    ("field", "table", "expected_message"),
    [
        ("metadata", "title,year\nfable,1900\n", "table.csv"),
        ("metadata", "file,year\nother.txt,1900\n", "matches none"),
        ("aliases", "name,alias\nAnn,Annie\nBo,Annie\n", "listed under both"),
    ],
)
def test_tables_are_validated_before_parsing(isolated_state, monkeypatch, field, table, expected_message):
    monkeypatch.setattr(indexing_process, "parse_text", lambda *_: pytest.fail("parsed before validation"))
    upload = isolated_state.uploads.stage("corpus", "fables")
    upload.add_file("fable.txt", io.BytesIO(b"The wolf ate the goat."))
    upload.add_file("table.csv", io.BytesIO(table.encode()), field)
    with pytest.raises(polyad.PolyadError, match=expected_message):
        indexing_process.index_upload(upload, ReadOptions(), isolated_state.workers)


def test_text_column_is_selectable(client, isolated_state):
    table = "year,remarks\n1900,The wolf ate the goat.\n"
    url, job = index_corpus(client, isolated_state, files=("talks.csv", table))
    page = get_page(client, url)
    assert find_all('<option value="(.*?)"', page) == ["remarks", "year"]
    assert "--" not in find_all('role="alert">(.*?)</p>', page)[0]
    client.post(f"{url}/retry", data={"text_column": "remarks"})
    isolated_state.indexing_jobs[job.upload.id].wait()
    (upload,) = isolated_state.uploads.list_uploads("corpus")
    assert upload.metadata["sizes"]["events"] == 1


def test_close_deletes_upload_without_text_column(client, isolated_state):
    _, job = index_corpus(client, isolated_state, files=("talks.jsonl", '{"remarks": "The wolf ate."}\n'))
    assert job.columns == ["remarks"]
    isolated_state.close()
    assert list(isolated_state.uploads.root.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "content", "expected_type"),
    [
        ("a.pdf", b"%PDF-1.7\n\xe2\xe3", "PDF"),
        ("a.txt", b"{\\rtf1\\ansi The dog bites.}", "RTF"),
        ("a.csv", b"\x89PNG\r\n\x1a\n\0\0", "PNG"),
    ],
)
def test_non_text_upload_is_identified(client, isolated_state, name, content, expected_type):
    response = client.post("/stimuli", data={"table": (io.BytesIO(content), name)})
    assert expected_type in find_all('role="alert">(.*?)</p>', response)[0]
    upload = isolated_state.uploads.stage("corpus", name)
    upload.add_file(name, io.BytesIO(content))
    with pytest.raises(polyad.PolyadError, match=expected_type):
        indexing_process.index_upload(upload, ReadOptions(), isolated_state.workers)


def submit_columns(client, url, *fields, **parameters):
    columns = {f"column{index}": field for index, field in enumerate(fields)}
    return client.post(url, data={"submitted": "1", **columns, **parameters}).location


def test_corrections_survive_restart(client, isolated_state):
    url = upload_stimuli(client, "who,does,what\ndog,bites,man\nchef,cooks,soup\n")
    expected_content = download_scores(client, submit_columns(client, url, "object", "verb", "subject"))
    assert b"subject=man verb=bite object=dog" in expected_content
    submit_columns(client, url, "object", "", "")  # invalid, so it is not saved
    state = replace(isolated_state, uploads=UploadStore(isolated_state.uploads.root))
    assert download_scores(create_app(state).test_client(), url) == expected_content


@pytest.mark.parametrize(
    "fields",
    [
        ("sentence", "subject", "verb"),
        ("", "subject", ""),
        ("", "target", ""),
        ("sentence2", "", ""),
        ("sentence", "", "verb2"),
        ("verb", "subject", "subject"),
        ("noun", "adjective", "verb"),
        ("", "", ""),
        ("unknown", "", ""),
    ],
    ids=" ".join,
)
def test_inconsistent_columns_are_rejected(client, fields):
    url = upload_stimuli(
        client, "line,who,does\nThe dog bites the man.,dog,bites\nThe chef cooks it.,chef,cooks\n"
    )
    page = get_page(client, submit_columns(client, url, *fields))
    assert (page.status_code, 'id="results"' in page.text, 'id="columns"' in page.text) == (400, False, True)


def test_repeated_header_is_selected_by_position(client, run_cli, tmp_path):
    url = upload_stimuli(client, "text,text\nThe dog bites the man.,The chef cooks the soup.\n")
    url = submit_columns(client, url, "", "sentence")
    content = download_scores(client, url)
    assert b"subject=chef" in content
    assert content == run_displayed_command(client, url, run_cli, tmp_path / "scored.csv")


@pytest.mark.parametrize(("header_row", "expected_count"), [("0", 3), ("2", 1)])
def test_header_row_and_separator_are_saved(client, run_cli, tmp_path, header_row, expected_count):
    url = upload_stimuli(client, "a;The dog bites, Ann.\nb;The man runs, Bo.\nc;The chef cooks, Cy.\n")
    submit_columns(client, url, "", "sentence", header_row=header_row, separator=";")
    assert f" of {expected_count} rows are ok" in get_page(client, url).text
    assert download_scores(client, url) == run_displayed_command(
        client, url, run_cli, tmp_path / "scored.csv"
    )


def test_versions_are_compared_despite_version_column(client):
    table = "version,good,bad\nA,The dog bites the man.,The man bites the dog.\n"
    table += "B,The chef cooks the soup.,The soup cooks the chef.\n"
    means = get_page(client, f"{upload_stimuli(client, table)}/means.csv").data
    assert set(pl.read_csv(means)["condition"]) == {"good", "bad"}
