"""The config's settings as keywords of a Python call."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypedDict

from morphograph.config.schema import checked
from morphograph.config.settings import Config, Features, Study
from morphograph.errors import InputError, suggest
from morphograph.io.arguments import checked_path, wrong_type


class StudyKeywords(TypedDict, total=False):
    """The settings that make a design, for editors and type checkers. `effects` explains them."""

    group: str | None
    groups: Sequence[Any] | None
    subject: str | None
    predictor: str | None
    interaction: str | None
    covariates: Sequence[str] | None
    categorical: Sequence[str] | None
    metadata: Mapping[str, Any] | None
    where: Mapping[str, Any] | None


def check_keywords(function: Callable[..., Any], given: Iterable[str], settings: type) -> None:
    """Stop at a keyword that is neither one of these settings nor the function's own, and name the nearest of both."""
    own = [name for name, its in inspect.signature(function).parameters.items() if its.kind != its.VAR_KEYWORD]
    known = [*own, *settings.__annotations__]
    for name in given:
        if name not in known:
            is_of_features = "features" in own and name in Features.__annotations__
            remedy = f'Write `features={{"{name}": [...]}}`.' if is_of_features else suggest(name, known)
            raise InputError(f"{function.__name__} has no keyword '{name}'. {remedy}")


def study_of(function: Callable[..., Any], keywords: Mapping[str, Any]) -> Study:
    """The checked settings from the further keywords of `function`."""
    check_keywords(function, keywords, Study)
    for role in ("group", "subject", "predictor", "interaction"):
        if not isinstance(column := keywords.get(role), str | int | None) or isinstance(column, bool):
            remedy = 'Write "none" if all rows are independent.' if role == "subject" else ""
            raise wrong_type(role, "the name of a column of the sheet", column, remedy)
    metadata = keywords.get("metadata")
    if isinstance(metadata, Mapping) and "table" in metadata:
        metadata = {**metadata, "table": checked_path(metadata["table"], "metadata.table", "Merge it into the sheet.")}
    elif metadata is not None:
        raise wrong_type("metadata", '{"table": path, "key": column}', metadata)
    if isinstance(keywords.get("groups"), set | frozenset):
        raise InputError("`groups` must be a list: the first is the reference, and a set has no first.")
    return checked(Study, **{**keywords, "metadata": metadata})


def features_of(features: Any) -> Features:
    """The checked choice of features."""
    if features is not None and not isinstance(features, Mapping):
        remedy = "To analyse only some, select those columns of the table."
        raise wrong_type("features", '{"primary": [names], "exclude": [names]}', features, remedy)
    return checked(Features, **{str(key): names for key, names in (features or {}).items()})


def seed_of(seed: Any) -> int:
    """The checked seed."""
    return checked(Config, datasets={"": {"kind": "table"}}, seed=seed).seed
