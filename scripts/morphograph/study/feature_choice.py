"""What `features.primary` and `features.exclude` choose, and the mistakes that can be made in them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from morphograph.config.definitions import FAMILIES, OTHER, chosen, unknown_names
from morphograph.config.settings import Features
from morphograph.errors import suggest
from morphograph.io.sheets import column_name

# The columns of each feature set. A table in a Python call belongs to no set.
Columns = Mapping[str | None, Sequence[str]]


def selected(features: Sequence[str], names: Iterable[str], feature_set: str | None = None) -> list[str]:
    """The features that names or families choose. Where a column has a family's name, the name means that column."""
    by_name = {column_name(feature): feature for feature in features}
    wanted = [column_name(name) for name in names]
    found = {by_name[name] for name in wanted if name in by_name}
    if others := [name for name in wanted if name not in by_name]:
        found.update(chosen(features, others, feature_set))
    return [feature for feature in features if feature in found]


def not_excluded(features: Sequence[str], exclude: Iterable[str], feature_set: str | None = None) -> list[str]:
    """The features that analyses may see."""
    excluded = set(selected(features, exclude, feature_set))
    return [feature for feature in features if feature not in excluded]


def naming_problems(choice: Features) -> Iterator[str]:
    """What is wrong with a choice among morphograph's own features, as far as it shows before any is measured."""
    for key, names in (("primary", choice.primary), ("exclude", choice.exclude)):
        yield from (f"`features.{key}`: {problem}" for problem in unknown_names(names))
    # Here a family's name stands in for a feature. It would count among `other`, which none of ours does.
    exclude = [name for name in choice.exclude if column_name(name) != OTHER]
    yield from (_both(name) for name in choice.primary if selected([column_name(name)], exclude))
    if not_excluded(list(FAMILIES), exclude) == [OTHER]:
        yield "`features.exclude` names every family, which leaves nothing to analyse. Keep at least one."


def choice_problems(choice: Features, columns: Columns) -> Iterator[str]:
    """What is wrong with a choice among the features that there are."""
    kept = {name: not_excluded(features, choice.exclude, name) for name, features in columns.items()}
    for key, names in (("primary", choice.primary), ("exclude", choice.exclude)):
        yield from (_no_match(key, name, columns) for name in names if not _matches(name, columns))
    yield from (_both(name) for name in choice.primary if _matches(name, columns) and not _matches(name, kept))
    for name in [name for name in columns if columns[name] and not kept[name]]:
        if len(columns) == 1:
            yield "`features.exclude` leaves no feature to analyse. Exclude less."
        else:
            yield f"`features.exclude` leaves no feature of '{name}'. Exclude less, or take it out of `feature_sets`."


def _matches(name: str, columns: Columns) -> bool:
    return any(selected(features, [name], feature_set) for feature_set, features in columns.items())


def _no_match(key: str, name: str, columns: Columns) -> str:
    if column_name(name) in FAMILIES:
        return f"`features.{key}` names the family '{name}', and there is no such feature here. Remove it."
    known = dict.fromkeys(column_name(feature) for features in columns.values() for feature in features)
    families = [family for family in FAMILIES if _matches(family, columns)]
    hint = suggest(column_name(name), [*families, *known])
    return f"`features.{key}` names '{name}', which is not a feature or a family here. {hint}"


def _both(name: str) -> str:
    return f"`features.exclude` takes away '{name}', which is under `features.primary`. Change one of them."
