"""`narratives`: cluster events that paraphrase each other. `narrative_clustering.py` forms the clusters."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from polyad.arrays import Ints
from polyad.errors import SettingsError
from polyad.models.model import Model
from polyad.search.aliases import Aliases
from polyad.search.bundled_model import resolve_model
from polyad.search.external_metadata import Metadata
from polyad.search.index import ABSENT, ROLES, STATUSES, EventIndex
from polyad.search.metadata_fields import Groups
from polyad.search.metadata_filter import Where
from polyad.search.scope import Prepositions, Scope, Words, parse_roles
from polyad.workflows.studies.contrast import describe_sample, find_example_indexes, make_keyness_plotter
from polyad.workflows.studies.keyness import compare_groups
from polyad.workflows.studies.narrative_clustering import MIN_OPEN_ROLE_EVENTS, cluster_events
from polyad.workflows.studies.study import Study
from polyad.workflows.studies.study_data import check_min_count, find_groups_in_scope, select_matching_events
from polyad.workflows.studies.units import Units, select_units

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from polyad.corpus.inputs import Inputs

MAX_EVENTS = 500_000
_OPEN_ROLE_LABEL = "(various)"
_LABEL_COVERAGE = 0.8  # a label lists a role's most frequent words until they cover this proportion of events
_MAX_LABEL_WORDS = 3
_MAX_WORDINGS = 5
_MIN_TESTED_EVENTS = 5


def narratives(
    corpus: "Inputs | EventIndex",
    *,
    by: str | None = None,
    subject: Words = None,
    verb: Words = None,
    object: Words = None,
    recipient: Words = None,
    preposition: Prepositions = None,
    where: Where = None,
    aliases: Aliases = None,
    metadata: Metadata = None,
    status: Words = None,
    min_count: int = 2,
    strict: bool = False,
    model: Model | str | None = None,
    unit: str | None = None,
) -> Study:
    """Cluster the events with a noun subject and a noun object by their meaning.

    A cluster never mixes reversed roles, antonymous verbs, different statuses, or two names in one role.

    Args:
        corpus: a corpus store, or any input that `polyad.index` accepts.
        by: a metadata field. The narratives are then contrasted between its groups, as in `contrast`.
        subject, verb, object, recipient, preposition, where, aliases, metadata: as in `search`.
        status: the event statuses to include. Default: asserted.
        min_count: narratives with fewer events are not listed.
        strict: never leave a role open, as in "(various) raise tax".
        model: a model of the corpus's language, or its directory. Default: the bundled model.
        unit: the metadata field whose values are the independent units of the test, or "document". Default: the
            coarsest field that is nested in the groups, such as the author, if there is one.

    Returns:
        A Study with a row for each narrative: its `label`, top words, count, documents and most frequent `wordings`.

    Raises:
        SettingsError: if the corpus lacks a word or field, or has over 500,000 such events.
        UnsupportedError: if the model cannot compare single words.

    Example:
        narratives("archive", by="party").table()
    """
    check_min_count(min_count)
    if unit is not None and not by:
        raise SettingsError(f"unit={unit!r} applies to a test between groups. Name their field with --by.")
    words_by_role = parse_roles(preposition, subject=subject, verb=verb, object=object, recipient=recipient)
    scope = Scope.from_corpus(corpus, where, aliases, status or "asserted", metadata)
    index = scope.index
    notes: list[str] = []
    groups = find_groups_in_scope(scope, by, notes, min_groups=2) if by else None
    units = select_units(index.documents, groups, unit, notes) if groups else None
    events = _filter_two_noun_events(
        index, select_matching_events(scope, words_by_role, groups, notes), notes
    )
    if len(events) > MAX_EVENTS:
        raise SettingsError(
            f"narratives accepts at most {MAX_EVENTS:,} events with two nouns, got {len(events):,}. "
            "Choose some with --where, or give a role."
        )
    members = pl.DataFrame(
        {role: index.get_lemma_ids(role, events) for role in ROLES}
        | {name: index.read_column(name)[events] for name in ("status", "document", "sentence")}
        | {"event": events}
    )
    members = members.with_columns(cluster_events(index, members, resolve_model(model), strict, notes))
    members = members.with_columns(_get_display_lemmas(index, events, role) for role in ROLES)
    size = pl.len().over("narrative")
    clustered_count = len(members.filter(size >= MIN_OPEN_ROLE_EVENTS))
    notes.append(
        f"Of {len(events):,} events with two nouns, {clustered_count:,} are in narratives of "
        f"{MIN_OPEN_ROLE_EVENTS} or more."
    )
    listed_members = members.filter(size >= min_count)
    rows = _summarize_narratives(listed_members)

    def build_evidence() -> pl.DataFrame:
        occurrences = listed_members.select("narrative", *ROLES, "sentence", "event")
        return rows.select("narrative", "label").join(occurrences, "narrative", maintain_order="left_right")

    if groups is None or units is None:
        return Study(index, rows, build_evidence, _plot_counts, notes)
    min_tested_count = max(min_count, _MIN_TESTED_EVENTS)
    rows = _add_keyness(rows, members, groups, units, min_tested_count)
    if rows.is_empty():
        notes.append(f"No narrative has the {min_tested_count} events that a test needs.")
    notes += describe_sample(scope, events, groups, units)
    return Study(index, rows, build_evidence, make_keyness_plotter(["label"], groups), notes, units.field)


def _filter_two_noun_events(index: EventIndex, events: Ints, notes: list[str]) -> Ints:
    subjects, objects = index.get_lemma_ids("subject", events), index.get_lemma_ids("object", events)
    is_transitive = (subjects != ABSENT) & (objects != ABSENT)
    if count := int((is_transitive & (index.is_pronoun[subjects] | index.is_pronoun[objects])).sum()):
        notes.append(f"Left out {count:,} event{'s' * (count > 1)} with a pronoun as subject or object.")
    is_noun = np.append((index.lemmas["kind"] == "noun").to_numpy(), False)
    return np.compress(is_noun[subjects] & is_noun[objects], events)


def _get_display_lemmas(index: EventIndex, events: Ints, role: str) -> pl.Series:
    """Return the lemmas in `role`. One that usually ends the same name is shown as that name: "united states"."""
    lemmas = index.decode_role(role, events)
    if role == "verb" or index.aliases:
        return lemmas
    names = index.scan_table("names").select(name=(pl.col("name") + pl.col("tail")).str.strip_chars())
    occurrences = names.collect()[index.read_column(role)[events]].with_columns(lemma=lemmas)
    lemma_count, name_count = pl.len().over("lemma"), pl.len().over("lemma", "name")
    is_majority_name = (lemma_count > 2) & (name_count > lemma_count / 2) & pl.col("name").str.contains(" ")
    majority_name = pl.when(is_majority_name).then("name").max().over("lemma")
    return occurrences.select(pl.coalesce(majority_name, "lemma").alias(role)).to_series()


def _summarize_narratives(members: pl.DataFrame) -> pl.DataFrame:
    """Aggregate `members`, which has a row for each event, to a row for each narrative."""
    rows = members.group_by("narrative").agg(
        pl.col("status", "open_role").first(), count=pl.len(), documents=pl.col("document").n_unique()
    )
    frequency = pl.col("frequency")
    is_in_label = frequency.cum_sum() - frequency < _LABEL_COVERAGE * frequency.sum()
    for role in ROLES:
        label = pl.col(role).filter(is_in_label).head(_MAX_LABEL_WORDS).str.join("/").alias(f"{role}_label")
        words = _count_wordings(members, role).group_by("narrative").agg(pl.col(role).first(), label)
        rows = rows.join(words, "narrative")
    wordings = pl.format("{} {} {} ({})", *ROLES, frequency).head(_MAX_WORDINGS).str.join("; ")
    triples = _count_wordings(members, *ROLES)
    examples = triples.group_by("narrative").agg(pl.col("sentence").first(), wordings=wordings)
    rows = rows.join(examples, "narrative").sort("narrative")

    status = pl.col("status").replace_strict(dict(enumerate(STATUSES)), return_dtype=pl.String)
    label_segments, top_words = [], []
    for role_index, role in enumerate(ROLES):
        is_open = pl.col("open_role") == role_index
        label_segments.append(pl.when(is_open).then(pl.lit(_OPEN_ROLE_LABEL)).otherwise(f"{role}_label"))
        top_words.append(pl.when(~is_open).then(role))
    label_segments.append(pl.when(status != "asserted").then(pl.format("[{}]", status)))
    label = pl.concat_str(label_segments, separator=" ", ignore_nulls=True).alias("label")
    return rows.select("narrative", label, *top_words, status, "count", "documents", "wordings", "sentence")


def _count_wordings(members: pl.DataFrame, *roles: str) -> pl.DataFrame:
    """Return each narrative's distinct words in `roles`, by descending `frequency`, with their first `sentence`."""
    counts = members.group_by("narrative", *roles).agg(frequency=pl.len(), sentence=pl.col("sentence").min())
    return counts.sort("narrative", -pl.col("frequency").cast(pl.Int64), *roles)


def _add_keyness(
    rows: pl.DataFrame, members: pl.DataFrame, groups: Groups, units: Units, min_count: int
) -> pl.DataFrame:
    """Return `rows` with the columns and order of `compare_groups`, and an example from each row's group."""
    documents, narrative_ids = members["document"].to_numpy(), members["narrative"].to_numpy()
    keyness = compare_groups(documents, narrative_ids, groups, min_count, units)
    examples = members["sentence"].gather(find_example_indexes(keyness, narrative_ids, documents, groups))
    keyness = keyness.drop("count").rename({"item": "narrative"}).with_columns(examples)
    return rows.drop("sentence").join(keyness, "narrative", maintain_order="right")


def _plot_counts(rows: pl.DataFrame) -> "Figure":
    from polyad.workflows.studies import figures

    return figures.plot_counts(rows)
