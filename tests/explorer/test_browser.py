"""End-to-end tests in Chromium."""

import shutil
import threading
from urllib.parse import urlsplit

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright

import polyad
from polyad.explorer.server import create_server

_CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
_DROP_FILE_SCRIPT = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


@pytest.fixture(scope="module")
def url(state):
    server, url = create_server(state, 0)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield url
    server.shutdown()


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_CHROMIUM_FLAGS)


@pytest.fixture
def page(browser, url):
    """Fail the test on a request to another host, a console error, or horizontal overflow."""
    page, hosts, console_messages = browser.new_page(viewport={"width": 800, "height": 900}), set(), []
    page.set_default_timeout(120_000)
    page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
    page.on("console", lambda message: console_messages.append(message.text))
    page.on("pageerror", lambda error: console_messages.append(error.message))
    page.goto(url)
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= 800
    page.close()
    assert hosts == {urlsplit(url).netloc}
    assert [text for text in console_messages if "status of 400" not in text] == []


def navigate(page, locator):
    """Activate `locator` by keyboard, and wait until no job is pending."""
    with page.expect_navigation():
        locator.press("Enter")
    page.wait_for_selector("[data-pending]", state="detached")


def find_link(page, name):
    return page.get_by_role("link", name=name, exact=True).first


def submit_form(page, tab, **fields):
    navigate(page, find_link(page, tab))
    for name, text in fields.items():
        page.fill(f"[name={name}]", text)
    navigate(page, page.locator(f"[name={name}]"))


def download_file(page, name):
    with page.expect_download() as download:
        find_link(page, name).press("Enter")
    return download.value.path()


def test_phrase_correction_target_selection_and_swap(page, state):
    model = state.model
    submit_form(page, "Phrase", q="The dog bties the man.")
    navigate(page, page.locator(".suggestion").first)
    assert page.input_value("[name=q]") == "The dog bites the man."
    assert page.inner_text(".plausibility") == f"{model.plausibility('dog bites man'):.1f}"

    navigate(page, page.locator("#words .object"))
    expected_words = [word for word, _ in model.substitutes("The dog bites the *man*.", k=6)]
    assert page.locator("#substitutes li a").all_inner_texts() == expected_words
    assert page.locator("#senses").is_visible()

    navigate(page, page.get_by_text("Swap the roles"))
    assert page.input_value("[name=b]") == "The man bites the dog."
    assert page.inner_text("#similarity") == f"{model.similarity('dog bites man', 'man bites dog'):.2f}"

    submit_form(page, "Verb senses", verb="run")
    assert page.locator(".map .heading").count() == len(model.senses("run", "verb"))
    assert page.locator(".map text").first.bounding_box()["height"] >= 13
    noun = page.locator(".map a text").first.text_content()
    navigate(page, page.locator(".map a").first)
    assert page.inner_text("#words .object").split()[0] == noun


def test_stimuli_upload_summary_download_and_deletion(page, state):
    table = "item,order,sentence\n1,usual,The dog bites the man.\n1,odd,The man bites the dog.\n"
    table += (
        "2,usual,The chef cooks the soup.\n2,odd,The soup cooks the chef.\n3,odd,The vrog <u>sleeps</u>.\n"
    )
    navigate(page, find_link(page, "Stimuli"))
    page.evaluate(_DROP_FILE_SCRIPT, ["items.csv", table])
    page.wait_for_selector("#results")
    page.get_by_label("order", exact=True).select_option("condition")
    expect(page.locator("#results")).to_be_hidden()
    navigate(page, page.get_by_text("Score with these columns"))

    expect(page.locator("article").first).to_contain_text("vrog")
    assert page.locator("u").count() == 0
    assert page.locator("article").last.locator("[class^=fit]").count() == 3
    frame = pl.read_csv(table.encode())
    expected_mean = polyad.summarise(frame, "order", "item", model=state.model).means["mean"][0]
    expect(page.locator("#summary")).to_contain_text(f"{expected_mean:.2f}")
    assert page.locator(".plot").evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
    scores = pl.read_csv(download_file(page, "Download scored file as csv"))["plausibility"].to_list()
    assert scores[:4] == pytest.approx(
        polyad.score(frame, state.model)["plausibility"][:4].to_list(), abs=1e-4
    )
    assert (
        state.model.about["fingerprint"] in download_file(page, "Download the methods paragraph").read_text()
    )

    navigate(page, find_link(page, "Stimuli"))
    page.get_by_label("Delete items.csv").press("Enter")
    navigate(page, page.get_by_role("button", name="Delete for good"))
    assert list(state.uploads.root.rglob("items.csv")) == []


def test_corpus_indexing_search_and_deletion(page, state, tmp_path):
    (tmp_path / "Märchen.txt").write_text("The wolf ate the goat. The hunter did not catch the wolf.")
    (tmp_path / "fable.txt").write_text("The wolves ate a lamb.")
    navigate(page, find_link(page, "Corpora"))
    page.set_input_files("[name=files]", sorted(tmp_path.glob("*.txt")))
    page.fill("[name=name]", "Tales")
    page.get_by_text("Add and index").press("Enter")
    page.get_by_role("progressbar").wait_for()

    page.fill("[name=subject]", "wolf")  # waits for the redirect to the search page
    page.select_option("[name=by]", "document")
    navigate(page, page.locator("[name=subject]"))
    navigate(page, page.locator("#counts tr", has_text="Märchen").get_by_role("link"))
    assert page.locator("article mark").all_inner_texts() == ["wolf", "ate", "goat"]

    (upload,) = type(state.uploads)(state.uploads.root).list_uploads("corpus")  # as after a restart
    index_directory = state.indexes[upload.id].directory
    navigate(page, find_link(page, "Corpora"))
    page.get_by_label("Delete Tales").press("Enter")
    navigate(page, page.get_by_role("button", name="Delete for good"))
    assert not upload.directory.exists()
    assert not index_directory.exists()


def test_contrast_chart_and_count_links(page):
    navigate(page, find_link(page, "Search"))
    navigate(page, find_link(page, "Contrast"))
    page.select_option("[name=by]", "party")
    page.fill("[name=subject]", "officer")
    navigate(page, page.locator("[name=subject]"))
    assert page.locator(".chart").evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
    assert page.locator("u, img:not(.chart)").count() == 0
    navigate(page, page.locator("#rows tr", has_text="help").get_by_role("link").last)
    navigate(page, find_link(page, "Last »"))
    expect(page.locator("#hits h2")).to_contain_text("51 to 60 of 60")
    assert page.locator("article mark").all_inner_texts()[:2] == ["Officers", "helped"]
