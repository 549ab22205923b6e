"""Parse metadata dates to tuples that keep their precision: (1914,), (1914, 7), or down to the second."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TypeAlias

from dateutil import parser

Date: TypeAlias = tuple[int, ...]

_MAX_YEAR = 2100  # a larger integer is a serial date, or a date without separators
_MAX_SERIAL_DATE = 73_415  # 2100-12-31
_SERIAL_EPOCH = datetime(1899, 12, 30)
_UNIX_EPOCH = datetime(1970, 1, 1)
_MAX_DATE_LENGTH = 60
_DATE_NAME = re.compile(r"(?<![a-z])(pub)?(date|datum|fecha|timestamp|published|created)")
_NUMERIC = re.compile(r"(-?\d{1,14})(\.\d+)?")
_YEAR_MONTH = re.compile(r"\d{4}\.(0[1-9]|1[0-2])")
_ISO_DATE = re.compile(r"(-?\d{4})-(0\d|1[0-2])(?:-([0-2]\d|3[01]))?")
_ISO_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d")
_COMPACT_DATE = re.compile(r"(1\d|20)\d\d(0\d|1[0-2])([0-2]\d|3[01])(\d{4}|\d{6})?(\.0)?")
_YEAR = re.compile(r"(?<![\d:+])(\d{4})(?:\d{4}T|(?!\d))")
_TIME = re.compile(r"\d[:T]\d|[ap]\.?m\b", re.IGNORECASE)
# dateutil fills missing components from a default, so a component is present if two defaults give the same value.
_DEFAULTS = datetime(2000, 1, 1, 0, 0, 0), datetime(2004, 3, 2, 1, 1, 1)


def has_date_name(field_name: str) -> bool:
    """Return whether `field_name` has a word such as "date", as "pub_date" and "releaseDate" do."""
    return _DATE_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", field_name).lower()) is not None


def is_compact_date(text: str) -> bool:
    """Return whether `text` has the form 19140728, optionally with a time."""
    return _COMPACT_DATE.fullmatch(text) is not None


def is_serial_date(text: str) -> bool:
    """Return whether `text` is in the range of a spreadsheet's day numbers, and too large for a year."""
    match = _NUMERIC.fullmatch(text)
    return match is not None and _MAX_YEAR < int(match[1]) <= _MAX_SERIAL_DATE and text != "9999"


def parse_date(text: str) -> list[Date]:
    """List the dates that `text` can denote: none, one, or the day-first and then the month-first date.

    A two-digit year has no century, so it gives none. A time is kept as written, without its time zone.
    """
    if match := _ISO_DATE.fullmatch(
        text
    ):  # faster than dateutil, which also rejects BCE years and 1914-07-00
        year, month, day = (int(part or 0) for part in match.groups())
        return [(year, month, day) if month and day else (year, month) if month else (year,)]
    if _ISO_TIMESTAMP.match(text):
        with suppress(ValueError):
            return [datetime.fromisoformat(text).timetuple()[:6]]
    if is_serial_date(text):
        return [(_SERIAL_EPOCH + timedelta(days=float(text))).timetuple()[:3]]
    if match := _NUMERIC.fullmatch(text):
        return _parse_numeric_date(text, match[1])
    years = _YEAR.findall(text) if len(text) <= _MAX_DATE_LENGTH else []
    if not years or ".." in text:
        return []
    is_year_first = text.startswith(years[0])
    dates = (_parse_with_dateutil(text, order) for order in ([False] if is_year_first else [True, False]))
    # dateutil reads "1900-1909" as a time with an offset, and ignores some numbers that it cannot assign.
    return list(dict.fromkeys(date for date in dates if len(date) > 1 and date[0] == int(years[0])))


def resolve_day_order(dates: dict[str, list[Date]]) -> dict[str, list[Date]]:
    """Reduce each ambiguous entry of `dates` to one date, if all the unambiguous values have the same order."""
    orders = set()
    for text, (date, *alternatives) in dates.items():
        match = re.match(r"\D*(\d\d?)\W+\d\d?\W+\d{4}(?!\d)", text)
        if match and not alternatives and len(date) > 2 and date[2] > 12 and not re.search("[a-z]", match[0]):
            orders.add(0 if int(match[1]) == date[2] else 1)
    if len(orders) != 1:
        return dates
    order = orders.pop()
    return {text: [options[order]] if len(options) > 1 else options for text, options in dates.items()}


def _parse_numeric_date(text: str, digits: str) -> list[Date]:
    """Parse a year, 1914.07, 191407, 19140728, or a Unix time in seconds or milliseconds."""
    if _YEAR_MONTH.fullmatch(text):
        return parse_date(text.replace(".", "-"))
    if float(text) != int(digits):
        return []
    if abs(int(digits)) <= _MAX_YEAR:
        return [(int(digits),)]
    if is_compact_date(digits) or is_compact_date(digits + "00"):
        return parse_date(f"{digits[:4]}-{digits[4:6]}-{digits[6:8] or '00'}")
    if len(digits) in (9, 10, 12, 13):
        seconds = int(digits) / (1000 if len(digits) > 10 else 1)
        return [(_UNIX_EPOCH + timedelta(seconds=seconds)).timetuple()[:6]]
    return []


def _parse_with_dateutil(text: str, is_day_first: bool) -> Date:
    """Return the leading components that `text` specifies, or () if it is not a date."""
    try:
        first, second = (
            parser.parse(text, default=default, dayfirst=is_day_first, ignoretz=True).timetuple()[:6]
            for default in _DEFAULTS
        )
    except (ValueError, ArithmeticError):
        return ()
    date = first[: next((index for index in range(6) if first[index] != second[index]), 6)]
    return date if len(date) <= 3 or _TIME.search(text) else ()  # "1914-07-28 - 1918" has no time of 19:18
