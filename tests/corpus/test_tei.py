"""The editions here are model-written."""

import pytest

from polyad import PolyadError
from polyad.corpus.fingerprints import Snapshot
from polyad.corpus.formats.sources import RAW_FORMATS, find_sources
from polyad.corpus.preprocessing.documents import read_documents
from polyad.corpus.preprocessing.paragraphs import split_paragraphs
from polyad.corpus.store import ReadOptions
from polyad.utils.parallel import Workers

HEADER = """<teiHeader><fileDesc>
  <titleStmt><title type="sub">A tale</title><title type="main">The <hi>Mill</hi></title>
    <author sex="F"><persName><forename>Orla</forename><surname>Quennell</surname></persName><date>1801</date></author>
  </titleStmt>
  <publicationStmt><date when="2019-05-01"/></publicationStmt>
  <sourceDesc><bibl type="digitalSource"><date>2004</date></bibl>
    <bibl><author>Quennell <date>1801</date></author><pubPlace>Leeds</pubPlace><date>May 1851</date></bibl></sourceDesc>
</fileDesc><profileDesc><langUsage><language ident="en"/></langUsage>
  <textDesc><e:authorGender xmlns:e="urn:example" key="F"/></textDesc></profileDesc></teiHeader>"""


def format_tei(body, header=HEADER):
    return f'<TEI xmlns="http://www.tei-c.org/ns/1.0">{header}<text><front><p>Preface.</p></front><body>{body}</body></text></TEI>'


def load_documents(path):
    (source,) = find_sources(path, RAW_FORMATS)
    return list(read_documents(source, ReadOptions(), lambda _: None))


def test_header_metadata_describes_work(write_file):
    (document,) = load_documents(
        write_file('<?xml version="1.0"?>\n<!-- A note -->\n' + format_tei("<p>A.</p>"), "in/mill.xml").parent
    )
    assert document.id == "mill"
    assert document.fields == {
        **{"title": "The Mill", "author": "Orla Quennell", "sex": "F", "date": "May 1851", "year": "1851"},
        **{"place": "Leeds", "language": "en", "authorGender": "F"},
    }


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<div><head>One</head><p>She did <hi>not</hi>\n   go.</p></div>", ["One", "She did not go."]),
        ("<p>He left<note>An editor <p>wrote</p> this.</note> the mill.</p>", ["He left the mill."]),
        ("<p>He <choice>\n<sic>lfet</sic> <corr>left</corr></choice> <del>in</del>it.</p>", ["He left it."]),
        ("<p>He <app><rdg>sold</rdg><lem>burned</lem></app> it.</p>", ["He burned it."]),
        (
            '<p>They ar-\n<lb break="no"/>rested the<lb/>mil¬<pb/><fw>12</fw><lb/>ler.</p>',
            ["They arrested the miller."],
        ),
        ("<p>They arrested Bo. They ar-<lb/>\nrested Ann.</p>", ["They arrested Bo. They arrested Ann."]),
        ("<sp><speaker>Ann</speaker><l>The miller</l><l>ground corn.</l></sp>", ["The miller ground corn."]),
        ("<p><s><w>Dogs</w><w>bark</w><pc>.</pc></s></p>", ["Dogs bark."]),
        ("<p>Er ſagte es.</p>", ["Er sagte es."]),
        ("<p>Do <restore><del>not</del></restore> <del>run <restore>go</restore></del>.</p>", ["Do not go."]),
        ("<p>I <restore><subst><del>ran</del><add>sat</add></subst></restore>.</p>", ["I ran."]),
        ('<p>Do <del xml:id="d">not</del> go.<undo target="#d"/></p>', ["Do not go."]),
        (
            '<p>I ran.<delSpan spanTo="#e"/> I <hi>fell</hi>.</p><p>I <note><anchor xml:id="e"/></note>Bo sat.</p>',
            ["I ran.", "Bo sat."],
        ),
        ('<p>I <delSpan spanTo="#missing"/>ran.</p>', ["I ran."]),
        (
            "<sp><l>I shall not</l><stage><p>She kneels.</p></stage><l>yield.</l></sp>",
            ["I shall not yield.", "She kneels."],
        ),
        (
            '<p>A har <milestone break="no"/> bour, a mea-<gb break="no"/>dow<gb/>too.</p>',
            ["A harbour, a meadow too."],
        ),
        ("<p>She walk<subst>\n <del>s</del>\n <add>ed</add>\n</subst>.</p>", ["She walked."]),
        (
            '<p><name><w>Bo</w></name><w>said</w><pc>,</pc><pc>"</pc><w join="right">do</w>\n<w>n\'t</w>'
            '<pc>"</pc><pc>(</pc><w>\n<m>twi</m>\n<m>ce</m></w><pc>)</pc></p>',
            ['Bo said, "don\'t" (twice)'],
        ),
        (
            "<p>A <expan>L<am>.</am><ex>or</ex>d</expan> <choice><am>&amp;</am><ex>and</ex></choice> I.</p>",
            ["A Lord and I."],
        ),
        ("<p>I <app><rdg>sat</rdg><rdgGrp><rdg>hid</rdg><lem>ran</lem></rdgGrp></app>.</p>", ["I ran."]),
        ("<p>I <app><note>So A.</note><rdg>sat</rdg><rdg>hid</rdg></app>.</p>", ["I sat."]),
        (
            "<p>I <choice><sic>rn</sic><choice><orig>ranne</orig><reg>ran</reg></choice></choice>.</p>",
            ["I ran."],
        ),
        ('<p>I <anchor xml:id="a"/>ran<app from="#a"><lem>ran</lem><rdg>sat</rdg></app>.</p>', ["I ran."]),
        ('<p>I ran<app loc="1"><rdg>sat</rdg></app>.</p><app><lem>ran</lem><rdg>hid</rdg></app>', ["I ran."]),
        ("<app><lem><p>I ran.</p></lem><rdg/></app><listApp><app><rdg>hid</rdg></app></listApp>", ["I ran."]),
    ],
)
def test_edited_text_is_extracted(write_file, body, expected):
    (document,) = load_documents(write_file(format_tei(body), "a.xml"))
    assert [paragraph.text for paragraph in split_paragraphs(document, 1)] == expected


def test_tei_corpus_in_latin_1(write_file):
    texts = format_tei("<p>Caf&eacute;.</p>") + format_tei("<p>Müller.</p>", "")
    prolog = '<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE teiCorpus SYSTEM "tei.dtd">'
    documents = load_documents(
        write_file(f"{prolog}<teiCorpus>{texts}</teiCorpus>".encode("latin-1"), "all.xml")
    )
    assert [(document.id, document.lines[0]) for document in documents] == [
        ("all#1", "Café."),
        ("all#2", "Müller."),
    ]


def test_malformed_xml_error_names_line(write_file):
    with pytest.raises(PolyadError, match=r"a.xml is not well-formed XML: mismatched tag: line \d"):
        load_documents(write_file(format_tei("<p>Open."), "a.xml"))


@pytest.mark.parametrize(
    ("description", "expected_year"),
    [
        ('<date when="-0063-11-08"/><date when="0010"/>', "-63"),
        ("<date>c. 429 B.C.</date>", "-429"),
        ('<date from-iso="1710" to-iso="1712"/>', "1710"),
        ('<date to="0871"/>', "871"),
        ('<date when="--05-01">1 May 1802</date>', "1802"),
        ('<history><origin notBefore="1310"/><provenance><date when="1300"/></provenance></history>', "1310"),
        ('<history><acquisition><date when="1931"/></acquisition></history>', None),
    ],
)
def test_year_of_work(write_file, description, expected_year):
    header = f"<teiHeader><fileDesc><sourceDesc>{description}</sourceDesc></fileDesc></teiHeader>"
    (document,) = load_documents(write_file(format_tei("<p>A.</p>", header), "a.xml"))
    assert document.fields.get("year") == expected_year


def test_texts_inherit_corpus_header(write_file):
    header = "<teiHeader><titleStmt><author>Bo Lund</author></titleStmt></teiHeader>"
    texts = format_tei("<p>A.</p>", "") + f"<teiCorpus>{header}{format_tei('<p>B.</p>', '')}</teiCorpus>"
    documents = load_documents(write_file(f"<teiCorpus>{HEADER}{texts}</teiCorpus>", "a.xml"))
    fields = [tuple(map(document.fields.get, ["author", "sex", "year"])) for document in documents]
    assert fields == [("Orla Quennell", "F", "1851"), ("Bo Lund", None, "1851")]


def format_include(attributes, content=""):
    return f'<include xmlns="http://www.w3.org/2001/XInclude" {attributes}>{content}</include>'


def test_included_files_are_read_once(write_file, caplog):
    write_file("rode", "in/parts/verb.txt")
    verb = format_include('href="verb.txt" parse="text"')
    write_file(f'<div><p>No.</p><p xml:id="b">She {verb} home.</p></div>', "in/parts/chapter 1.xml")
    write_file(format_tei(format_include('href="parts/chapter%201.xml" xpointer="b"')), "in/book.xml")
    book = format_include('href="../book.xml"')
    path = write_file(f"<teiCorpus>{HEADER}{book}</teiCorpus>", "in/index/all.xml")
    (document,) = load_documents(path.parents[1])
    assert (document.lines, document.fields["year"], caplog.text) == (["She rode home.", ""], "1851", "")


def test_fingerprint_covers_included_files(write_file):
    path = write_file(format_tei(format_include('href="part.xml"')), "a.xml")
    fingerprints = set()
    for text in ("One.", "Two."):
        write_file(f"<p>{text}</p>", "part.xml")
        fingerprints.add(Snapshot(find_sources(path), None, Workers(1)).fingerprint)
    assert len(fingerprints) == 2


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ('href="missing.xml"', "names no file"),
        ('href="../outside.xml"', "outside the corpus directory"),
        ('href="%2e%2e/outside.xml"', "outside the corpus directory"),
        ('xml:base="../" href="outside.xml"', "outside the corpus directory"),
        ('href="link.xml"', "outside the corpus directory"),
        ('href="{uri}"', "is a URL"),
        ('href="a.xml"', "circular"),
        ('xpointer="missing"', "has no element"),
    ],
)
def test_unavailable_include_is_rejected(write_file, attributes, message):
    outside = write_file("<p>Outside.</p>", "outside.xml")
    path = write_file(format_tei(format_include(attributes.format(uri=outside.as_uri()))), "in/a.xml")
    path.with_name("link.xml").symlink_to(outside)
    with pytest.raises(PolyadError, match=message):
        load_documents(path)


def test_include_fallback_warns(write_file, caplog):
    include = format_include('href="missing.xml"', "<fallback>Lost.</fallback>")
    (document,) = load_documents(write_file(format_tei(f"<p>{include}</p>"), "a.xml"))
    assert document.lines[0] == "Lost."
    assert caplog.text.count("'missing.xml' names no file") == 1


def test_exponential_includes_are_rejected(write_file):
    write_file(f"<p>{'word ' * 2000}</p>", "0.xml")
    for level in range(1, 9):
        includes = format_include(f'href="{level - 1}.xml"') * 10
        path = write_file(format_tei(includes), f"{level}.xml")
    with pytest.raises(PolyadError, match="XIncludes expand"):
        load_documents(path)
