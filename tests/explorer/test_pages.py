"""Page contents, and the consistency of their commands, counts and downloads with the library."""

import html
import io
import mimetypes
import re
import shlex
from dataclasses import replace

import openpyxl
import polars as pl
import pytest

import polyad
from polyad.explorer.app import create_app
from polyad.explorer.indexing_monitor import parse_message
from polyad.explorer.indexing_process import _ReportingWorkers
from polyad.explorer.messages import adapt_message
from polyad.explorer.state import ExplorerState
from polyad.explorer.uploads import UploadStore
from polyad.workflows.studies.study import Study
from polyad.workflows.views.evidence import select_row_evidence


@pytest.fixture(scope="module")
def client(state):
    app = create_app(state)
    app.testing = True
    return app.test_client()


def get_page(client, url):
    while (response := client.get(url)).status_code == 202:
        pass
    return response


def find_all(pattern, response):
    return [html.unescape(match) for match in re.findall(pattern, response.text, re.DOTALL)]


def parse_commands(response):
    return [shlex.split(line)[1:] for line in find_all("<code>(polyad .*?)</code>", response)]


def upload_stimuli(client, content, name="items.csv"):
    return client.post("/stimuli", data={"table": (io.BytesIO(content), name)}).location


STUDY_URLS = [
    "/profile?word=officer",
    "/profile?word=officer&by=year&bins=20&relation=does",
    "/contrast?by=party&where.year=1900..1940",
    "/narratives?by=",
    "/narratives?by=party&where.party=left,right",
    "/shift?word=run&by=year&bins=30",
]


@pytest.mark.parametrize("url", [*STUDY_URLS, "/search?subject=officer&by=year&bins=10&where.party=!=left"])
def test_displayed_command_reproduces_download(client, run_cli, tmp_path, url):
    page = get_page(client, url)
    *arguments, _ = parse_commands(page)[0]
    assert run_cli(*arguments, tmp_path / "table.csv").exit_code == 0
    download = find_all(r'href="([^"]*\.csv\?[^"]*)"', page)[0]
    assert get_page(client, download).data == (tmp_path / "table.csv").read_bytes()


@pytest.mark.parametrize(
    "url", [*STUDY_URLS, "/search?subject=officer&by=party", "/search?verb=arrest&by=year&bins=50"]
)
def test_count_links_to_matching_sentences(client, url):
    links = re.findall(r'href="([^"]*(?:row=|filter=)[^"]*)">(?:\w+ <b>)?(\d+)<', get_page(client, url).text)
    assert links
    for link, count in links[:6]:
        sentence_page = get_page(client, html.unescape(link).removesuffix("#hits"))
        assert f" of {count}</small>" in sentence_page.text
        sentences = find_all('<p class="sentence"(.*?)</p>', sentence_page)
        assert sentences
        assert all("<mark" in sentence for sentence in sentences)


def test_other_senses_row_selects_unlisted_senses(state):
    rows = pl.DataFrame({"word": "run", "sense": [1, 0], "group": "all"})
    evidence = pl.DataFrame({"word": "run", "sense": [1, 2, 1, 3], "sentence": [0, 1, 2, 3]})
    study = Study(state.index, rows, lambda: evidence, draw=None)
    assert [select_row_evidence(study, row, None, None)["sentence"].to_list() for row in (0, 1)] == [
        [0, 2],
        [1, 3],
    ]


def test_workbook_is_indexed_as_corpus(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["id", "year", "text"], ["a", 1900, "The wolf ate the goat."]):
        workbook.active.append(row)
    workbook.save(tmp_path / "texts.xlsx")
    hits = polyad.events(tmp_path / "texts.xlsx", workers=1)
    assert hits.select("subject", "verb", "document", "meta_year").rows() == [("wolf", "eat", "a", "1900")]


def test_highlight_skips_duplicate_word(client):
    (sentence,) = find_all(
        '<p class="sentence" dir="auto">(.*?)</p>', get_page(client, "/search?verb=detain")
    )
    assert sentence.startswith(
        'Near officers <mark class="subject" title="subject">officers</mark> <mark class="verb"'
    )


def test_count_pagination_preserves_grouping(client):
    page = get_page(client, "/search?subject=officer&by=year&count_offset=999")
    assert "51 to 61 of 61" in page.text
    assert '<option value="year" selected>' in page.text


def test_markup_and_formulas_are_escaped(client, markup):
    for url in (
        "/?q=",
        "/compare?a=dog&b=",
        "/senses?verb=",
        "/factors?q=",
        "/search?subject=",
        "/profile?word=",
    ):
        assert "<u>" not in get_page(client, url + markup).text
    page = get_page(client, "/search?verb=arrest&by=party")
    assert "<u>" not in page.text
    assert markup in html.unescape(page.text)
    sheet = openpyxl.load_workbook(io.BytesIO(get_page(client, "/search/hits.xlsx?verb=detain").data)).active
    assert {cell.data_type for cell in sheet[2] if cell.value == markup} == {"s"}
    assert not pl.read_csv(get_page(client, "/search/hits.csv?verb=detain").data)["document"][0].startswith(
        "="
    )


def test_selected_columns_appear_in_command(client, run_cli, tmp_path):
    url = upload_stimuli(client, b"who,does,what,verb\ndog,bites,man,x\nchef,cooks,soup,y\n")
    error_page = get_page(client, url)
    assert "under “Columns”" in error_page.text
    assert "--column" not in error_page.text
    page = get_page(client, f"{url}?submitted=1&column0=subject&column1=verb&column2=object")
    *arguments, _ = parse_commands(page)[0]
    assert run_cli(*arguments, tmp_path / "scored.csv").exit_code == 0
    download = get_page(client, find_all(r'href="([^"]*scored\.csv[^"]*)"', page)[0])
    assert download.data == (tmp_path / "scored.csv").read_bytes()


def test_workbook_sheet_is_selectable(client):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for name, sentence in (("one", "The dog bites the man."), ("two", "The chef cooks the soup.")):
        workbook.create_sheet(name)
        workbook[name].append(["sentence"])
        workbook[name].append([sentence])
    workbook.save(file)
    url = upload_stimuli(client, file.getvalue(), "lists.xlsx")
    assert '<option value="two">' in get_page(client, url).text
    assert "chef" in get_page(client, f"{url}?sheet=two").text


def test_low_confidence_order_and_second_best_parse(state, run_cli):
    model = polyad.load()
    client = create_app(ExplorerState(model, uploads=state.uploads)).test_client()
    candidates = ["police help dog bite victim", "research work", "time flies", "cook books", "water plants"]
    text = next(text for text in candidates if "runner-up" in (model.doubt(text) or ""))
    url = client.post("/stimuli", data={"pasted": f"The dog bit the man.\nThe cat slept.\n{text}"}).location
    assert find_all(r"Row (\d)", get_page(client, url)) == ["3", "1", "2"]

    best_page = get_page(client, f"/?q={text}")
    second_best_page = get_page(client, find_all('href="([^"]*)">Use this reading', best_page)[0])
    assert find_all('<a class="word ([^"]*)"', best_page) != find_all(
        '<a class="word ([^"]*)"', second_best_page
    )
    (row,) = run_cli(*parse_commands(second_best_page)[0], "--json").rows
    assert find_all('class="plausibility">(.*?)<', second_best_page) == [f"{row['plausibility']:.1f}"]


def test_heatmap_links_to_listed_factors(client, state):
    page = get_page(client, "/factors?q=athlete+runs+race&word=dog")
    linked_ids = find_all(r'href="#factor(\d+)"><b>\1</b>', page)
    assert linked_ids
    assert set(linked_ids) <= set(find_all(r'id="factor(\d+)"', page))
    max_proportion = state.factor_model.explain("athlete runs race")["factor pairs"][0]["share"]
    assert max(map(float, find_all(r'class="heat\d">(.*?)<', page))) == pytest.approx(
        100 * max_proportion, abs=0.06
    )


def test_page_titles_are_unique(client):
    urls = [
        "/",
        "/?q=red+car",
        "/compare",
        "/senses",
        "/factors",
        "/stimuli",
        "/corpora",
        "/search",
        "/shift",
    ]
    assert len({find_all("<title>(.*?)</title>", get_page(client, url))[0] for url in urls}) == len(urls)


@pytest.mark.parametrize(
    ("url", "status", "text"),
    [
        ("/?q=dog+bites+vooles", 200, "No plausibility"),
        ("/?q=teh+dog+bites+the+man", 200, '">the</a>'),
        ("/?q=" + "dog+" * 6_000, 400, "too long"),
        ("/?q=" + "dog+" * 400, 200, "300 tokens at most"),
        ("/?q=red+car", 200, "Fillers"),
        ("/?q=red", 200, "Substitutes"),
        ("/?q=dog+bites+man&explain=1", 200, "Contributions"),
        ("/?q=the+dog+did+not+bite+the+man", 200, "Negated"),
        ("/compare?a=dog", 200, "Type the second phrase"),
        ("/search?verb=arest", 200, 'href="/search?verb=arrest"'),
        ("/search?verb=arrest&where.party=Whig", 400, "The values are"),
        ("/search?verb=arrest&filter=[", 400, "Search again"),
        ("/search?corpus=gone", 400, "has been deleted"),
        ("/contrast?by=", 400, "Choose the field"),
        ("/contrast?by=party&min_count=999", 200, "Lower “At least”"),
        ("/contrast?by=party&min_count=few", 400, "positive integer"),
        ("/profile/sentences?word=officer&row=99", 400, "Run the study again"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_page_status_and_message(client, url, status, text):
    response = get_page(client, url)
    assert (response.status_code, text in response.text) == (status, True)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("text\nThe dog barked.\n", {"id_column": "key"}),
        ("text\n" + "Der Hund biss den Mann, weil er nicht mehr mit ihm spielen wollte. " * 40, {}),
    ],
    ids=["id column", "language"],
)
def test_error_advice_names_form_controls(write_file, tmp_path, content, options):
    with pytest.raises(polyad.PolyadError, match=" --") as error_info:
        polyad.index(write_file(content, "texts.csv"), tmp_path / "store", workers=1, **options)
    advice = "".join(segment.text for segment in adapt_message(str(error_info.value)))
    assert " --" not in advice
    assert "More options" in advice


def test_factor_instructions_produce_factor_model(state, sample_corpus, run_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    state_without_factors = replace(state, factor_model=None, corpus_paths=[sample_corpus])
    page = get_page(create_app(state_without_factors).test_client(), "/factors")
    assert 'id="instructions"' in page.text
    train, explore = parse_commands(page)
    assert run_cli(*train).exit_code == 0
    assert explore[:-1] == ["explore", str(sample_corpus), "--model", str(state.model_path), "--factor-model"]
    page = get_page(
        create_app(replace(state_without_factors, factor_model=polyad.load(explore[-1]))).test_client(),
        "/factors",
    )
    assert find_all(r'id="factor(\d+)"', page)
    assert 'id="instructions"' not in page.text


def test_factor_instructions_use_uploaded_corpus(state, tmp_path):
    uploads = UploadStore(tmp_path / "uploads")
    client = create_app(ExplorerState(state.model, uploads=uploads)).test_client()
    assert parse_commands(get_page(client, "/factors"))[0][:2] == ["train", "CORPUS"]
    upload = uploads.commit(uploads.stage("corpus", "letters"))
    train, explore = parse_commands(get_page(client, "/factors"))
    assert train[:2] == ["train", str(upload.store_path)]
    assert explore == ["explore", "--factor-model", train[-1]]


def test_script_mime_type_overrides_system_default(state):
    mimetypes.add_type("text/plain", ".js")  # as the registry of Windows often does
    with create_app(state).test_client().get("/static/explorer.js") as response:
        assert response.mimetype == "text/javascript"


def test_parse_message_ignores_invalid_lines():
    lines = [b'{"stage": "Parsing"}\n', b'{"stage": "Parsing"}\r\n', b'{"stage": "Pars', b"12\n", b"\xff\n"]
    assert list(map(parse_message, lines)) == [{"stage": "Parsing"}] * 2 + [{}] * 3


def test_indexing_process_reports_progress(capsys):
    with _ReportingWorkers(1).show_progress("Parsing", 4) as advance:
        advance(1)
    actual = [parse_message(line) for line in capsys.readouterr().out.encode().splitlines()]
    assert actual == [{"stage": "Parsing", "progress": 0}, {"stage": "Parsing", "progress": 0.25}]
