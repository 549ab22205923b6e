"""Extraction of a work's metadata from a TEI header."""

import re
from xml.etree.ElementTree import Element

_XML_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_NAME_ANNOTATION_TAGS = {"note", "idno", "date", "birth", "death", "sex"}
# These describe other works, or the later history of a copy.
_UNRELATED_TAGS = {
    *("acquisition", "provenance", "additional", "bindingDesc", "sealDesc", "additions", "accMat"),
    *("relatedItem", "xenoData", "revisionDesc"),
}
_DATE_ATTRIBUTES = ("when", "from", "notBefore", "notAfter", "to")
_ISO_YEAR = re.compile(r"-?\d{1,4}")
# In order of preference. The group "bce" matches for a year before the common era.
_WRITTEN_YEARS = (
    re.compile(r"(?<!\d)(?P<year>\d{1,4})(?:[-–/]\d{1,4})? ?(?P<bce>B\.? ?C\b|BCE\b|v\. ?Chr|av\. ?J)"),
    re.compile(r"(?<!\d)(?P<year>\d{4})(?!\d)"),
    re.compile(r"^(?:A\.? ?D\.? ?|ca?\. ?)?(?P<year>\d{3})(?: ?(?:A\.? ?D\.?|CE))?$"),
)
# Locations of the work's date, in order of preference.
_DATE_PATHS = (
    "teiHeader//creation//date",
    "teiHeader//correspAction[@type='sent']//date",
    "teiHeader//origDate",
    "teiHeader//origin//date",
    "teiHeader//sourceDesc//*[@type='firstEdition']//date",
    "teiHeader//origin",
    "teiHeader//sourceDesc//date",
    "teiHeader//setting//date",
    "text/front//docDate",
)
_FIRST_DIGITAL_YEAR = 1970  # a later date of publication is that of the file, and not of the work


def _extract_text(element: Element) -> str:
    """Return the text of a header `element`, with name parts separated and their dates and ids omitted."""
    parts = [element.text or ""]
    for child in element:
        if child.tag.lower().endswith("name"):
            parts.append(f" {_extract_text(child)} ")
        elif child.tag not in _NAME_ANNOTATION_TAGS:
            parts.append(_extract_text(child))
        parts.append(child.tail or "")
    return " ".join("".join(parts).split()).replace(" ,", ",")


def extract_metadata(tei: Element, inherited: dict[str, str]) -> dict[str, str]:
    """Return the non-empty header fields, with defaults from `inherited`. Multiple values are joined by semicolons."""
    for parent in tei.findall("teiHeader") + tei.findall("teiHeader//*"):
        parent[:] = [child for child in parent if child.tag not in _UNRELATED_TAGS]

    def find_texts(*paths: str) -> list[str]:
        """Return the texts at the first of `paths` that has any."""
        for path in paths:
            if matches := list(filter(None, map(_extract_text, tei.iterfind(f"teiHeader//{path}")))):
                return matches
        return []

    def find_attributes(path: str, name: str) -> list[str]:
        return [node.get(name, "") for node in tei.iterfind(f"teiHeader//{path}")]

    year, date = _find_date(tei) or ("", "")
    xml_languages = [node.get(_XML_LANGUAGE, "") for node in (tei, *tei.findall("text"))]
    location_paths = "creation//placeName", "correspAction[@type='sent']/placeName", "sourceDesc//pubPlace"
    values = {
        "title": find_texts("titleStmt/title[@type='main']", "titleStmt/title")[:1],
        "author": find_texts(
            "titleStmt/author", "sourceDesc//author", "correspAction[@type='sent']/persName"
        ),
        "sex": find_attributes("titleStmt/author", "sex") + find_attributes("titleStmt/author//sex", "value"),
        "date": [date],
        "year": [str(year)],
        "place": find_texts(*location_paths)[:1],
        "publisher": find_texts("sourceDesc//publisher")[:1],
        "addressee": find_texts("correspAction[@type='received']/persName"),
        "language": find_attributes("language", "ident") or xml_languages,
        "keywords": find_texts("keywords//term"),
        "category": find_texts("classCode")
        + [target.lstrip("#") for target in find_attributes("catRef", "target")],
    }
    fields = {key: "; ".join(dict.fromkeys(filter(None, matches))) for key, matches in values.items()}
    for node in tei.iterfind("teiHeader//textDesc/*"):  # ELTeC's authorGender, timeSlot and so on
        fields.setdefault(node.tag, node.get("key") or node.get("type") or _extract_text(node))
    for node in tei.iterfind("teiHeader//keywords//term[@type]"):
        fields.setdefault(node.get("type", ""), _extract_text(node))
    fields = {key: value for key, value in fields.items() if key and value}
    if fields.get("author") not in (None, inherited.get("author")):
        inherited = {key: value for key, value in inherited.items() if key != "sex"}
    return inherited | fields


def _find_date(tei: Element) -> tuple[int, str] | None:
    """Return the (year, date) of composition or first printing, ignoring dates of persons and of the file."""
    person_dates = {
        date
        for tag in ("author", "editor", "respStmt", "person", "note")
        for person in tei.iterfind(f"teiHeader//{tag}")
        for date in person.iter("date")
    }

    def find_earliest(path: str) -> tuple[int, str] | None:
        dates = (_parse_date(node) for node in tei.iterfind(path) if node not in person_dates)
        return min(filter(None, dates), default=None)

    if date := next(filter(None, map(find_earliest, _DATE_PATHS)), None):
        return date
    date = find_earliest("teiHeader/fileDesc/publicationStmt//date")
    return date if date and date[0] < _FIRST_DIGITAL_YEAR else None


def _parse_date(element: Element) -> tuple[int, str] | None:
    """Return the (year, date) in the attributes of `element`, or else in its text. A year BCE is negative."""
    has_christian_era = re.search("(?i)julian|gregorian", element.get("datingMethod", ""))
    suffixes = ("", "-iso", "-custom") if has_christian_era else ("", "-iso")
    for value in (element.get(name + suffix, "").strip() for name in _DATE_ATTRIBUTES for suffix in suffixes):
        if ":" not in value[:3] and (match := _ISO_YEAR.match(value)):  # a time of day has no year
            return int(match[0]), value
    text = _extract_text(element)
    for pattern in _WRITTEN_YEARS:
        if match := pattern.search(text):
            year = -int(match["year"]) if match.groupdict().get("bce") else int(match["year"])
            return year, match[0] if element.tag == "origin" else text  # <origin> holds prose
    return None
