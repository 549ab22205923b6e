"""Removal of typesetting and markup artifacts that a parser would treat as part of a word."""

import html
import re
from html.entities import html5
from unicodedata import normalize

SOFT_HYPHEN = "\u00ad"
ZERO_WIDTH_SPACE = "\u200b"

# Text in Windows-1252 that was once read as Latin-1 has control characters where its punctuation was.
_WINDOWS_PUNCTUATION = {code: bytes([code]).decode("cp1252") for code in [0x85, *range(0x91, 0x98)]}
_LIGATURES = {code: normalize("NFKC", chr(code)) for code in [0x17F, *range(0xFB00, 0xFB07)]}
_INVISIBLE = dict.fromkeys([0x200E, 0x200F, 0x2060, *range(0x202A, 0x202F)], "")
# Some PDF viewers copy the hyphen at a line's end as U+0002 or U+FFFE.
_HYPHENS = {0x2010: "-", 0x2011: "-", 0x02: SOFT_HYPHEN, 0xFFFE: SOFT_HYPHEN}
_CHAR_MAP = _WINDOWS_PUNCTUATION | _LIGATURES | _INVISIBLE | _HYPHENS

# Control characters become spaces. An unpaired surrogate, as in a truncated tweet, becomes U+FFFD.
_CONTROL = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x9f\ufeff]")
_UNPAIRED_SURROGATE = re.compile("[\ud800-\udfff]")
# A run of zero-width spaces. The group "inner" matches if it may separate two words.
_ZERO_WIDTH_RUN = re.compile(
    r"(?P<inner>(?<=[^\W_]|[.,;:!?”)])[\u200b\ufeff]++(?=[^\W_]|[“(]))|[\u200b\ufeff]+"
)
_ANSI_COLOR = re.compile(r"\x1b\[[\d;]{0,40}m")
_INNER_SOFT_HYPHEN = re.compile(rf"{SOFT_HYPHEN} ?(?=\S)")
# Only lines with one of these characters need `_strip_markup`.
_MARKUP_HINT = re.compile(rf"[<\[_*/`~\\ʼ´′＇\ufffd€⁰¹²³⁴-⁹†‡{SOFT_HYPHEN}{''.join(map(chr, _CHAR_MAP))}]")
_ENTITY = re.compile(r"&(?:amp;)?(#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z]{2,8}\d{0,2});")
_INLINE_TAG = re.compile(
    r"</?(?:a|b|i|u|em|strong|span|font|mark|small|cite)(?: [\w-]+=[^<>]{0,500})?>|\[/?[biu]\]", re.IGNORECASE
)
_BLOCK_TAG = re.compile(r"</?(?:p|br|div) ?/?>", re.IGNORECASE)
# Italics may open on one line and close on another, so each end is removed by itself.
_UNDERSCORES = re.compile(
    r"""(?<![\w@#/=.&?])_{1,3}(?=[^\W_]|["“‘'(])"""  # before a word, but not in an address
    r"""|(?:(?<=[^\W_])|(?<=[.,;:!?'"”’)]))_{1,3}(?![\w/])"""  # after a word
    r"|(?<=\w)_(?=n['’]t\b)"  # as in _did_n't
)
# Emphasis as in *not*, ''not'', /not/, `not` and ~not~.
_EMPHASIS = re.compile(r"(?<![\w*/'`])(\*{1,3}|'{2,3}|/|`|~)(?=\w)([^*/`~]{1,200}?)(?<=\S)\1(?![\w*/'`])")
# As in paid[3] and paid³, but not m³.
_FOOTNOTE = re.compile(r"(?<=[^\W\d]|[.,;:!?”\"])(?:\[\d{1,3}\])+|(?<=[a-z]{3})[⁰¹²³⁴-⁹†‡]+")
# Substitutes for the apostrophe of a contraction, such as an accent or mis-decoded UTF-8.
_APOSTROPHE = re.compile(
    r"(?<=[^\W\d])(?:[‘ʼ´`′＇\ufffd]|â€™|\\'|'')(?=(?:t|s|d|m|ll|re|ve)\b)", re.IGNORECASE
)
# Tokenisers split "didn't" and "cannot" only in lower case.
_UPPERCASE_CONTRACTION = re.compile(
    r"\b(?:[A-Za-z]{2,6}N['’]T|CANNOT|CanNOT|canNOT|(?:DID|DO|DOES|WAS|HAS|IS)NT)\b"
)


def normalize_whitespace(text: str) -> str:
    """Return `text` as CoNLL-U requires: in NFC, with single spaces and no control characters."""
    if not text.isprintable():
        text = _UNPAIRED_SURROGATE.sub("\ufffd", _CONTROL.sub(" ", text))
    return normalize("NFC", " ".join(text.split()))


def clean_line(line: str) -> str:
    """Remove entities, tags, emphasis, footnote marks, ligatures and apostrophe variants from `line`."""
    # Cheap substring tests guard each pattern, since most lines match none.
    if "&" in line:
        line = _ENTITY.sub(_decode_entity, line)
    if ZERO_WIDTH_SPACE in line or "\ufeff" in line:  # `zero_width` resolves the inner ones
        line = _ZERO_WIDTH_RUN.sub(lambda run: ZERO_WIDTH_SPACE if run["inner"] else "", line)
    if _MARKUP_HINT.search(line) or "''" in line:
        line = _strip_markup(line)
    if "‘" in line:
        line = _APOSTROPHE.sub("'", line)
    if "'T" in line or "’T" in line or "NT" in line or "NOT" in line:
        line = _UPPERCASE_CONTRACTION.sub(lambda word: word[0].lower(), line)
    return normalize_whitespace(line)


def _strip_markup(line: str) -> str:
    line = _ANSI_COLOR.sub("", line)
    line = _INLINE_TAG.sub("", line)
    line = _BLOCK_TAG.sub(" ", line)
    line = line.translate(_CHAR_MAP)
    line = _INNER_SOFT_HYPHEN.sub("", line)
    line = _UNDERSCORES.sub("", line)
    line = _FOOTNOTE.sub("", line)
    line = _APOSTROPHE.sub("'", line)
    return _EMPHASIS.sub(r"\2", line)


def _decode_entity(entity: re.Match[str]) -> str:
    """Decode an HTML `entity`. An undefined name is left unchanged."""
    name = entity[1]
    return html.unescape(f"&{name};") if name[0] == "#" or f"{name};" in html5 else entity[0]
