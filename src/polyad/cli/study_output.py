"""Text output for each type of study. `k` is the row limit that the user requested, or None."""

import re
from typing import Any

import polars as pl

from polyad.cli.output import print_note, print_rows, strip_control_characters
from polyad.workflows.studies.study import Study

_DEFAULT_ROW_LIMIT = 20
_WORDS_PER_RELATION = 8
_MAX_RATE_COLUMNS = 4
_EXAMPLE_CHARACTERS = 200
_STEM_CHARACTERS = 5  # a lemma prefix that matches most inflected forms


def show_study(study: Study, k: int | None) -> None:
    """Print `study` in the format that its columns imply."""
    columns = study.rows.columns
    if "relation" in columns:
        _show_profile(study, k)
    elif "effect" in columns:  # a contrast, or narratives by group
        _show_differences(study, k)
    elif "narrative" in columns:
        _show_narratives(study, k)
    elif "group_context" in columns:
        _show_sense_proportions(study, k)
    elif "shift" in columns:
        _show_shifting_words(study, k)
    else:  # a profile's mean scores
        print_rows(study.rows.to_dicts(), as_json=False)


def select_top_rows(rows: pl.DataFrame, k: int | None) -> pl.DataFrame:
    """Return the first `k` rows; for a profile, the first `k` of each relation and group."""
    if k is None or "relation" not in rows.columns:
        return rows[:k]
    group_keys = ["relation", "group"] if "group" in rows.columns else ["relation"]
    return rows.filter(pl.int_range(pl.len()).over(group_keys) < k)


def _show_profile(study: Study, k: int | None) -> None:
    for relation in select_top_rows(study.rows, k or _WORDS_PER_RELATION).partition_by(
        "relation", maintain_order=True
    ):
        print(relation["relation"][0].capitalize())
        if "group" in relation.columns:
            for group in relation.partition_by("group", maintain_order=True):
                print(strip_control_characters(f"  {group['group'][0]}: {_format_word_counts(group)}"))
        else:
            print(strip_control_characters(f"  {_format_word_counts(relation)}"))
            print(f"    {_format_first_example(study, relation)}")


def _format_word_counts(rows: pl.DataFrame) -> str:
    return ", ".join(f"{word} {count:,}" for word, count in rows.select("word", "count").iter_rows())


def _show_differences(study: Study, k: int | None) -> None:
    """Print one table per compared role, or one table of narratives."""
    rows = study.rows
    names = ["label"] if "label" in rows.columns else rows.columns[: rows.columns.index("count")]
    printed_count = 0
    for name in names:
        role_rows = rows.drop_nulls(name).head(k or _DEFAULT_ROW_LIMIT // len(names))
        if printed_count:
            print()
        print_rows([_format_difference(row, name) for row in role_rows.iter_rows(named=True)], as_json=False)
        printed_count += len(role_rows)
    print_note(f"{rows['significant'].sum():,} of {len(rows):,} are significant.")
    _report_truncation(printed_count, len(rows))


def _format_difference(row: dict[str, Any], name: str) -> dict[str, Any]:
    line = {name: row[name], "count": row["count"]}
    rates = {key.removeprefix("rate_"): rate for key, rate in row.items() if key.startswith("rate_")}
    if len(rates) <= _MAX_RATE_COLUMNS:
        for group, rate in rates.items():
            # The space keeps a group that is called "count" or "effect" from replacing that column.
            line[f"{group} "] = None if rate is None else f"{rate:.1f}"
    line |= {
        "stands out as": f"{row['direction']} in {row['group']}",
        "effect": row["effect"],
        "interval": _make_interval(row["low"], row["high"]),
    }
    if "trend" in row:
        line |= {"trend": row["trend"], "its interval": _make_interval(row["trend_low"], row["trend_high"])}
    return line | {"significant": row["significant"]}


def _make_interval(low: float | None, high: float) -> list[float] | None:
    return None if low is None else [low, high]


def _show_narratives(study: Study, k: int | None) -> None:
    rows = study.table(k or _DEFAULT_ROW_LIMIT)
    for row in rows.iter_rows(named=True):
        print(
            strip_control_characters(
                f"{row['label']}: {row['count']:,} events in {row['documents']:,} documents"
            )
        )
        print(strip_control_characters(f"  {row['wordings']}"))
        print(f"  {_format_example(row)}\n")
    _report_truncation(len(rows), len(study))


def _show_sense_proportions(study: Study, k: int | None) -> None:
    for sense in study.rows.partition_by("sense", maintain_order=True)[:k]:
        used = sense.drop_nulls("share").select("group", "share", "count")
        proportions = ", ".join(
            f"{group} {share:.0%} ({count:,})" for group, share, count in used.iter_rows()
        )
        print(strip_control_characters(sense["meaning"][0]))
        print(strip_control_characters(f"  {proportions}"))
        print(
            f"  {_format_first_example(study, sense.sort('count', descending=True, maintain_order=True))}\n"
        )
    print("Its contexts lean towards")
    contexts = study.rows.select("group", "group_context").drop_nulls().unique(maintain_order=True)
    for group, nouns in contexts.iter_rows():
        print(strip_control_characters(f"  {group}: {nouns}"))


def _show_shifting_words(study: Study, k: int | None) -> None:
    lines = []
    for row in study.rows.head(k or _DEFAULT_ROW_LIMIT).iter_rows(named=True):
        line = {
            name: row[name] for name in ("word", "kind", "count", "shift", "context_shift", "significant")
        }
        line["sense that changes most"] = row["meaning"] or f"sense {row['sense']}"
        line["least"] = f"{row['least_share']:.0%} in {row['least_in']}"
        line["most"] = f"{row['most_share']:.0%} in {row['most_in']}"
        lines.append(line)
    print_rows(lines, as_json=False)
    _report_truncation(len(lines), len(study))


def _format_first_example(study: Study, rows: pl.DataFrame) -> str:
    return _format_example(study.attach_examples(rows.head(1)).row(0, named=True))


def _format_example(row: dict[str, Any]) -> str:
    """Format a row's sentence and document, truncating a long sentence around the row's word."""
    text = row["example"]
    word = row.get("word") or row.get("object") or ""
    match = re.search(rf"\b{re.escape(word[:_STEM_CHARACTERS])}", text, re.IGNORECASE)
    start = match.start() - _EXAMPLE_CHARACTERS // 2 if match else 0
    start = max(0, min(start, len(text) - _EXAMPLE_CHARACTERS))
    end = start + _EXAMPLE_CHARACTERS
    before = "…" if start > 0 else ""
    after = "…" if end < len(text) else ""
    return strip_control_characters(f"{before}{text[start:end]}{after} ({row['document']})")


def _report_truncation(printed_count: int, total: int) -> None:
    if total > printed_count:
        print_note(
            f"These are {printed_count:,} of {total:,} rows. List more with -k, or save all with -o FILE.csv."
        )
