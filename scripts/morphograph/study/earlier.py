"""An earlier cohort that classifiers learn from, and which of its features can be used on a new one."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from morphograph.config.definitions import family_of
from morphograph.config.settings import Study
from morphograph.errors import StrPath, listing
from morphograph.io.sheets import Row, Sheet, column_name, read_sheet
from morphograph.study.columns import NO_SUBJECT, SUBJECT_NAMES
from morphograph.study.conditions import Conditions
from morphograph.study.design import Design
from morphograph.study.feature_choice import not_excluded
from morphograph.study.feature_table import stored_features
from morphograph.study.quality import OK
from morphograph.study.whole_cells import load_whole_cells

Release = tuple[int, ...]
# The features of each set.
Columns = Mapping[str, Sequence[str]]
_AXON = "axon_"
# Features with these prefixes describe one part of a cell, whichever other parts count as the whole.
_PARTS = (_AXON, "dendrite_", "basal_", "apical_", "soma_")
# Only these sets show whether a cohort has axons.
_SETS_BY_NEURITE = ("extended", "aligned")


class Change(NamedTuple):
    """Features that have had another meaning `since` a release: one `family`, or all at one `dim`."""

    since: Release
    kind: str
    cause: str
    family: str | None = None
    dim: int | None = None


CHANGES = (
    Change((0, 2), "swc", "calibre now leaves out the soma", family="calibre"),
    Change((0, 2), "mask", "stacks now have other skeletons", dim=3),
)


class Earlier(NamedTuple):
    """`name` is its folder's, and `exclude` is the earlier dataset's own choice."""

    name: str
    release: Release
    conditions: Conditions
    study: Study
    exclude: tuple[str, ...]

    @property
    def changes(self) -> list[Change]:
        """Those since it was measured that bear on it."""
        of_kind = [change for change in CHANGES if change.kind == self.conditions.kind and self.release < change.since]
        return [change for change in of_kind if change.dim in (None, self.conditions.facts.dim)]


def about_earlier(name: str, problem: str) -> str:
    """The problem, with the setting in front."""
    return f"`classify.train_on` ({name}): {problem}"


def read_qc(path: StrPath) -> Sheet:
    """A qc.tsv of any release."""
    return read_sheet(path, ["sample", "status"])


def stored_design(qc: Sheet, study: Study) -> Design:
    """The groups, subjects and copies of the kept samples in a qc.tsv."""
    kept = sorted((row for row in qc.rows if row["status"] == OK), key=lambda row: row["sample"])
    column = _subject_column(qc, study)
    return Design(
        samples=tuple(row["sample"] for row in kept),
        groups=tuple(row.get("group", "") for row in kept),
        subjects=tuple(row.get(column or "") or _source(row) for row in kept),
        subject_column=column,
        copy_of=tuple((row["sample"], row["duplicate_of"]) for row in kept if row.get("duplicate_of")),
    )


def _source(row: Row) -> str:
    """The image that an object was cut from, or else the sample itself."""
    source = row.get("source", "")
    return source if source and row["sample"].startswith(f"{source}#") else row["sample"]


def _subject_column(qc: Sheet, study: Study) -> str | None:
    if study.subject == NO_SUBJECT:
        return None
    taken = (study.group, study.predictor, study.interaction)
    usual = [name for name in qc.columns if SUBJECT_NAMES.fullmatch(name) and name not in taken]
    names = [f"sheet_{study.subject}", study.subject] if study.subject else usual
    return next((name for name in names if any(row.get(name) for row in qc.rows)), None)


def design_problems(design: Design) -> Iterator[str]:
    """Why nothing can be learnt from these samples."""
    if len({design.groups[row] for row in design.tested}) < 2:
        yield "it has fewer than two groups, so there is nothing to learn. Name a labelled cohort's results."


class CohortFiles(NamedTuple):
    """A cohort's qc.tsv, its tables of the full level by feature set, and its whole_cells.json if it has one.

    Each is a path by the time that a job sees it.
    """

    qc: Any
    tables: dict[str, Any]
    whole_cells: Any

    def listed(self) -> list[Any]:
        """All that there are."""
        return [self.qc, *self.tables.values(), *filter(None, [self.whole_cells])]


class Measurement(NamedTuple):
    """One cohort's features, and whether its whole-cell features were taken `without_axon`."""

    columns: Columns
    without_axon: bool = False

    @property
    def may_count_axons(self) -> bool:
        """Whether axons may be part of its whole-cell features."""
        telling = [features for name, features in self.columns.items() if name in _SETS_BY_NEURITE]
        has_axons = not telling or any(feature.startswith(_AXON) for feature in telling[0])
        return has_axons and not self.without_axon


def measurement_of(files: CohortFiles) -> Measurement:
    """From the tables' headers alone."""
    columns = {name: stored_features(path) for name, path in files.tables.items()}
    return Measurement(columns, load_whole_cells(files.whole_cells).without_axon)


class Usable(NamedTuple):
    """For each set, the features that can be used, by their earlier and their new names; and what was left out."""

    features: dict[str, dict[str, str]]
    notices: list[str]


def usable_features(earlier: Earlier, there: Measurement, here: Measurement, exclude: Sequence[str]) -> Usable:
    """Those that both cohorts have, that mean the same in both, and that neither excludes."""
    is_whole_unlike = (there.without_axon and here.may_count_axons) or (here.without_axon and there.may_count_axons)
    changed = {change.family: change.cause for change in earlier.changes}

    def reason_against(feature: str, name: str, own: Mapping[str, str], its_choice: Sequence[str]) -> str:
        if feature not in its_choice:
            return "it excludes them"
        if cause := changed.get(family_of(feature, name)):
            return f"their meaning has changed since it was measured ({cause})"
        if column_name(feature) not in own:
            return "these samples lack them"
        if is_whole_unlike and not feature.startswith(_PARTS):
            return "only one of the two cohorts counts axons as part of the whole cell"
        return ""

    usable: dict[str, dict[str, str]] = {}
    left_out: dict[str, list[str]] = {}
    for name in [name for name in here.columns if name in there.columns]:
        own = {column_name(feature): feature for feature in here.columns[name]}
        its_choice, usable[name] = not_excluded(there.columns[name], earlier.exclude, name), {}
        for feature in not_excluded(there.columns[name], exclude, name):
            if reason := reason_against(feature, name, own, its_choice):
                left_out.setdefault(reason, []).append(feature)
            else:
                usable[name][feature] = own[column_name(feature)]
    notices = [
        f"Features of {earlier.name} that the classifiers leave out, because {reason}: "
        f"{listing(dict.fromkeys(features), 3)}."
        for reason, features in left_out.items()
    ]
    return Usable(usable, notices)


def usable_problems(usable: Usable) -> Iterator[str]:
    """A lack of any feature to learn from."""
    if not any(usable.features.values()):
        yield " ".join(["it shares no usable feature with this dataset. Measure both alike.", *usable.notices])
