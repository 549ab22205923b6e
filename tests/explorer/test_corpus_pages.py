"""Filters, counts, navigation and highlighting on the search and study pages."""

import html
import re

import pytest
from parses import conllu

from polyad.explorer.app import create_app
from polyad.explorer.pages import studies
from polyad.explorer.state import ExplorerState
from polyad.search.index_cache import open_index
from polyad.utils.parallel import Workers

_AUTHORS = ["Reed, Ann", "Reed, Tom", "Hale", "Moss, Ida"]
_YEARS = [1801, 1805, 1832, 1838]
# The second clause is negated, so a study counts only the first.
_TWO_CLAUSES = (
    "Guards=guard/NNS/2/nsubj chased=chase/VBD/0/root foxes=fox/NNS/2/obj with/IN/5/case dogs=dog/NNS/2/obl "
    "but/CC/9/cc guards=guard/NNS/9/nsubj never/RB/9/advmod chased=chase/VBD/2/conj deer/NNS/9/obj"
)
_DESCRIPTIONS = (
    "Old=old/JJ/2/amod guards=guard/NNS/3/nsubj fed=feed/VBD/0/root old/JJ/5/amod horses=horse/NNS/3/obj"
)
_HOMOGRAPHS = "Athletes=athlete/NNS/2/nsubj run/VBP/0/root runs=run/NNS/2/obj"


@pytest.fixture(scope="module")
def client(trained_model, tmp_path_factory):
    text = ""
    for index in range(8):
        metadata = {"author": _AUTHORS[index % 4], "year": _YEARS[index % 4], "side": "ab"[index % 2]}
        text += f"# newdoc id = d{index}\n" + "".join(f"# meta::{k} = {v}\n" for k, v in metadata.items())
        text += conllu(_TWO_CLAUSES, _DESCRIPTIONS, _HOMOGRAPHS)
    path = tmp_path_factory.mktemp("corpus-pages") / "corpus.conllu"
    path.write_text(text)
    app = create_app(
        ExplorerState(trained_model("default"), open_index(path, Workers(1)), corpus_paths=[path])
    )
    app.testing = True
    return app.test_client()


def get_page(client, url):
    while (response := client.get(url.partition("#")[0])).status_code == 202:
        pass
    assert response.status_code == 200
    return response


def find_all(pattern, response):
    return [html.unescape(match) for match in re.findall(pattern, response.text, re.DOTALL)]


def get_highlighted_sentence(page):
    sentence = find_all('<p class="sentence" dir="auto">(.*?)</p>', page)[0]
    return re.sub("<mark[^>]*>(.*?)</mark>", r"[\1]", sentence)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Reed, Ann", 2),
        ("Reed, Ann, Hale, Moss, Ida", 6),
        ("!=Reed, Tom", 6),
        ("!=Reed, Tom, !=Reed, Ann", 4),
    ],
)
def test_filter_values_with_commas(client, text, expected):
    assert f" of {expected}</small>" in get_page(client, f"/search?verb=feed&where.author={text}").text


@pytest.mark.parametrize(
    "url", ["/search?verb=feed&by=author", "/search?verb=feed&by=object", "/contrast?by=side"]
)
def test_text_field_ignores_bin_width(client, url):
    page = get_page(client, f"{url}&bins=10")
    assert "The bin width is not used" in page.text
    assert find_all("<code>(.*?)</code>", page) == find_all("<code>(.*?)</code>", get_page(client, url))


def test_counts_have_empty_bins_and_chart(client):
    page = get_page(client, "/search?verb=feed&by=year&bins=10")
    decades = ["1800", "1810", "1820", "1830"]
    assert find_all(r'<td class="text">(\d+)', page) == decades
    chart = get_page(client, find_all(r'href="([^"]*figure\.svg[^"]*)"', page)[0])
    assert find_all(r">(18\d0)</text>", chart) == decades


def test_contrast_filters_rows_by_role(client):
    page = get_page(client, "/contrast?by=side&row_role=subject")
    assert sorted(find_all('accent-text">(.*?)</b>', page)) == ["athlete", "guard"]


def test_back_link_keeps_table_offset(client, monkeypatch):
    monkeypatch.setattr(studies, "_ROWS_PER_PAGE", 2)
    table_page = get_page(client, "/contrast?by=side&offset=4")
    sentence_page = get_page(client, find_all('href="([^"]*row=[^"]*)"', table_page)[0])
    assert "<small>5 to 6 of" in get_page(client, find_all('href="([^"]*)">‹ Back', sentence_page)[0]).text


def test_unit_is_passed_to_study(client):
    assert "--unit document" in get_page(client, "/contrast?by=side&unit=document").text


@pytest.mark.parametrize(
    ("url", "word", "expected"),
    [
        (
            "/contrast?by=side&role=verb",
            "chase",
            "Guards [chased] foxes with dogs but guards never chased deer",
        ),
        (
            "/contrast?by=side&verb=chase&role=subject",
            "guard",
            "[Guards] [chased] foxes with dogs but guards never",
        ),
        ("/contrast?by=side&role=with", "dog", "Guards chased foxes [with] [dogs] but"),
        ("/profile?word=guard&relation=is called", "old", "[Old] [guards] fed old horses"),
        (
            "/profile?word=dog&preposition=with&relation=is done with",
            "chase",
            "Guards [chased] foxes [with] [dogs]",
        ),
        ("/shift?word=run&kind=verb&by=side", "", "Athletes [run] runs"),
    ],
    ids=["verb", "query", "preposition", "description", "profile preposition", "part of speech"],
)
def test_only_counted_words_are_highlighted(client, url, word, expected):
    link = find_all(f'{word}</b>.*?href="([^"]*row=[^"]*)"', get_page(client, url))[0]
    assert get_highlighted_sentence(get_page(client, link)).startswith(expected)
