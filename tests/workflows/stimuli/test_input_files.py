"""Header, separator and column detection, without a model. The stimuli are model-written."""

import unicodedata

import pytest

from polyad.errors import InputError, SettingsError
from polyad.utils.table_reader import read_table
from polyad.workflows.stimuli.column_detection import detect_layout
from polyad.workflows.stimuli.input_files import open_stimuli

SENTENCES = ["The pilot landed the jet.", "The monk rang the bell.", "A fox raided the coop."]
REVERSED = ["The jet landed the pilot.", "The bell rang the monk.", "A coop raided the fox."]


def format_rows(template):
    pairs = enumerate(zip(SENTENCES, REVERSED, strict=True), 1)
    return "".join(f"{template.format(n=n, s=first, r=second)}\n" for n, (first, second) in pairs)


@pytest.fixture
def read_stimuli(write_file):
    """Return the text of each version of each row, version by version."""

    def read(text, columns=None, **options):
        _, rows = open_stimuli(write_file(text, "in.csv"), columns or {}, None, **options)
        return [
            " ".join(cells)
            for version in detect_layout(rows, columns or {}).versions
            for cells in zip(*map(rows.get_column, version["sentence"]), strict=True)
        ]

    return read


@pytest.mark.parametrize(
    "preamble",
    [
        "",
        "Stimuli\n",
        "Sentences;;\n;;\n",
        "Text\nThese were piloted in May.\n\n",
        "Sheet;Stimuli\nYear;2021\n\n",
    ],
)
@pytest.mark.parametrize("header", ["Item;Sentence;RT", "Nr;Satz;Note (M, SD, n, min, max)"])
def test_titles_are_skipped(read_stimuli, preamble, header):
    assert read_stimuli(f"{preamble}{header}\n{format_rows('{n};{s};4,{n}')}") == SENTENCES


@pytest.mark.parametrize(
    ("head", "template"),
    [
        ("Stimuli\n\nSentence\n", "{s}"),
        ("Stimuli,\n", "{n},{s}"),
        ("Sheet,Stimuli\nItem,Sentence\n", "{n},{s}"),
        (",sentence\n", "{n},{s}"),
        ("sentence,,\n", "{s},{n},ok"),
        ("Nr,Satz,Typ\n", "{n},{s},phrase"),
        ("", "{n},{s},text"),
        ("1,2,3,sentence\n", "{n},{n},{n},{s}"),
        ("Satz;Note (a, b)\n", "{s};4,{n}"),
        ("Nr, Satz\n", "{n}, {s}"),
    ],
)
def test_header_precedes_all_stimuli(read_stimuli, head, template):
    assert [text.strip() for text in read_stimuli(head + format_rows(template))] == SENTENCES


def test_rulers_and_code_fences_are_skipped(read_stimuli):
    assert read_stimuli(f"```csv\nitem,sentence\n--,---\n{format_rows('{n},{s}')}```\n") == SENTENCES


def test_wider_second_block_keeps_first(read_stimuli):
    text = f"item,sentence\n{format_rows('{n},{s}')}\nitem,sentence,rt\n{format_rows('{n},{r},5')}"
    assert read_stimuli(text)[:3] == SENTENCES


def test_subheader_does_not_replace_header(write_file):
    text = "cond,sentence,ratings,,\n,,low,mean,high\n" + format_rows("a,{s},1,{n},7")
    assert open_stimuli(write_file(text, "in.csv"), {}, None)[1].header[:2] == ["cond", "sentence"]


def test_overlong_row_does_not_replace_header(write_file):
    path = write_file("id,author,year\na,Poe,1845\nb,Shelley, Mary,1818\nc,Twain,1884\n", "a.csv")
    assert read_table(path, lambda row: "id" in row, "").header_index == 0


def test_optional_header_keeps_first_row(write_file):
    path = write_file("Bo,Bob\nAl,Alan,A\nMary Ann Evans,Eliot,GE\nJohn Stuart Mill,Mill,JS\n", "a.csv")
    assert read_table(path, lambda row: len(row) > 1, "").header_index == 0


@pytest.mark.parametrize(
    "lines",
    [
        ["The owl caught a vole", *SENTENCES],
        ["Yesterday, the owl caught a vole.", "Today, Mary fed the hens.", "Later, it rained."],
    ],
)
@pytest.mark.parametrize("template", ["{line}", "{n}\t{line}"])
def test_headerless_list_loses_no_text(read_stimuli, lines, template):
    assert read_stimuli("\n".join(template.format(n=n, line=line) for n, line in enumerate(lines))) == lines


def test_explicit_header_row_and_separator(read_stimuli):
    text = "sentence\n" * 60 + "id:item\n" + format_rows("{n}:{s}")
    assert read_stimuli(text, header_row=61, separator=":") == SENTENCES
    assert read_stimuli("text\nowl\n", header_row=0) == ["text", "owl"]
    with pytest.raises(InputError, match="no header in row 99"):
        read_stimuli(text, header_row=99)
    with pytest.raises(SettingsError, match="separator must be"):
        read_stimuli(text, separator="ab")


def test_repeated_header_requires_position(read_stimuli):
    text = "Stimuli,,\nId,Text,Text\n" + format_rows("{n},{s},{r}")
    with pytest.raises(InputError, match=r'"sentence=#2".*"sentence2=#3"'):
        read_stimuli(text)
    with pytest.raises(InputError, match="'#2' or '#3'"):
        read_stimuli(text, {"sentence": ["Text"]})
    assert read_stimuli(text, {"sentence": "#3"}) == REVERSED
    assert read_stimuli(text, {"sentence": "#2", "sentence2": "#3"}) == SENTENCES + REVERSED


@pytest.mark.parametrize("spec", ["NP+V+NP", "NP..NP", "#2..#4", "#2+V+#4", ["NP", "V", "NP"]])
def test_repeated_regions(read_stimuli, spec):
    assert read_stimuli("24,NP,V,NP\n1,The monk,rang,the bell.\n", {"sentence": spec}) == [SENTENCES[1]]


@pytest.mark.parametrize("header", ["R1,R2,R1,R2", "good_sentence,bad_sentence,x,bad_sentence", "s1,s2,x,s2"])
def test_repeated_detected_header_is_rejected(read_stimuli, header):
    with pytest.raises(InputError, match="could each be"):
        read_stimuli(f"{header}\n{format_rows('{s},{r},{s},{r}')}")


@pytest.mark.parametrize("name", ["Flower", "Consent", "Pretext", "High tide"])
def test_header_substring_selects_no_column(read_stimuli, name):
    with pytest.raises(InputError, match=f'"sentence=Lead".*"sentence2={name}"'):
        read_stimuli(f"Lead,{name}\n{format_rows('{s},Rain fell all night.')}")


def test_unicode_forms_are_equal(write_file):
    text = "durée,sentence\nlente,a\n" + unicodedata.normalize("NFD", "brève,b\n") + "brève,c\n"
    _, rows = open_stimuli(write_file(text, "in.csv"), {}, None)
    column = rows.require_column(unicodedata.normalize("NFD", "durée"), "--condition")
    assert rows.get_column(column) == ["lente", "brève", "brève"]
