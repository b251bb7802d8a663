"""From what people type, in a config or a Python call, to typed settings, with every mistake in plain language."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, NamedTuple, TypeVar, cast, get_args, get_origin

from morphograph.config.fields import Schema, is_flat, schema_of, without_none
from morphograph.config.settings import DatasetSettings
from morphograph.errors import InputError, listing, suggest
from morphograph.io.sheets import column_name

_Settings = TypeVar("_Settings")
_IN_WORDS = {1: "one", 2: "two"}


class Mistake(NamedTuple):
    """`where` is the path of keys that leads to it."""

    where: tuple[str, ...]
    what: str


def checked(settings: type[_Settings], /, **given: Any) -> _Settings:
    """Settings from the keywords of a Python call. None stands for the default, and a mistake is an InputError."""
    given = {key: value for key, value in given.items() if value is not None}
    if not given:
        return settings()
    schema = schema_of(cast(Any, settings))
    values = tidy(given, schema)
    if found := [f"{'.'.join(where) or 'settings'}: {what}" for where, what in mistakes(values, schema)]:
        raise InputError(" ".join(found))
    return build(settings, values)


def tidy(value: Any, node: Schema) -> Any:
    """A copy with what people type (`SWC`, `1e-6`, `15` for `[15]`, a bare key) in its usual form."""
    types = [node["type"]] if isinstance(node.get("type"), str) else node.get("type", [])
    if value is None and "null" not in types:
        value = {} if "object" in types else node.get("default")
    if isinstance(value, Mapping):
        known, others = node.get("properties", {}), node.get("additionalProperties") or {}
        return {str(key): tidy(item, known.get(key, others)) for key, item in value.items()}
    if value is not None and "array" in types:
        items = list(value) if hasattr(value, "__len__") and not isinstance(value, str) else [value]
        return [tidy(item, node["items"]) for item in items]
    return _tidy_scalar(value.item() if getattr(value, "ndim", None) == 0 else value, node, types)


def _tidy_scalar(value: Any, node: Schema, types: list[str]) -> Any:
    if "string" in types and type(value) in (int, float):
        value = str(value)
    if isinstance(value, str) and ("enum" in node or "anyOf" in node):
        return value.strip().lower()
    if isinstance(value, str) and "column" in node:
        return column_name(value)
    if isinstance(value, str | float) and {"number", "integer"} & set(types):
        try:
            number = float(value)
        except ValueError:
            return value
        if not math.isfinite(number):
            return str(value)  # which the schema then refuses
        return int(number) if "integer" in types and number.is_integer() else number
    return value


def mistakes(value: Any, node: Schema) -> Iterator[Mistake]:
    """What is wrong with tidied values."""
    from jsonschema import Draft202012Validator

    for error in Draft202012Validator(node).iter_errors(value):
        where = tuple(str(part) for part in error.absolute_path)
        rule: Any = error.schema
        given: Any = error.instance
        if error.validator == "additionalProperties":
            for key in sorted(set(given) - set(rule["properties"])):
                yield Mistake(where, f"unknown key '{key}'. {_hint(key, rule['properties'])}")
        elif error.validator in ("enum", "anyOf"):
            choices = rule["enum"] if "enum" in rule else rule["anyOf"][0]["enum"]
            yield Mistake(where, f"'{given}' is not known. {suggest(str(given), filter(None, choices))}")
        elif error.validator == "minItems":
            found = f"has only {listing(map(repr, given))}" if given else "is empty"
            yield Mistake(
                where, f"{found}. Name {_IN_WORDS.get(rule['minItems'], rule['minItems'])} or more, in a list."
            )
        elif isinstance(given, bool) and "string" in rule.get("type", ()):
            yield Mistake(where, "YAML reads yes, no, on and off as true or false. Put the word in quotes.")
        else:
            yield Mistake(where, f"{error.message}.")


def _hint(key: str, known: Schema) -> str:
    if "datasets" in known and key in schema_of(DatasetSettings)["properties"]:
        return "It belongs under a dataset's name in `datasets:`."
    return suggest(key, known)


def misplaced_keys(values: dict[str, Any], node: Schema, kind: str) -> Iterator[str]:
    """The keys that do not apply to this kind of dataset."""
    for key, own in node.get("properties", {}).items():
        if key in values and kind not in own.get("kinds", [kind]):
            yield f"'{key}' applies to kind {' or '.join(own['kinds'])}, not {kind}. Remove it."
        elif isinstance(values.get(key), dict):
            yield from misplaced_keys(values[key], own, kind)


def build(settings: type[_Settings], values: dict[str, Any]) -> _Settings:
    """The dataclass of values that are tidy and free of mistakes."""
    members = {}
    for member in fields(settings):  # type: ignore[arg-type]
        if is_flat(member):
            members[member.name] = _built(member.type, values)
        elif member.name in values:
            members[member.name] = _built(member.type, values[member.name])
    return settings(**members)


def _built(annotation: Any, value: Any) -> Any:
    annotation = without_none(annotation)
    if value is None:
        return None
    if isinstance(annotation, type) and is_dataclass(annotation):
        return build(annotation, value)
    if get_origin(annotation) is dict:
        return {key: _built(get_args(annotation)[1], item) for key, item in value.items()}
    if get_origin(annotation) is tuple:
        return tuple(_built(get_args(annotation)[0], item) for item in value)
    return value


def as_written(settings: Any, kind: str) -> Any:
    """Settings as a config would hold them, with every default that applies to this kind."""
    if not is_dataclass(settings):
        return settings
    written: dict[str, Any] = {}
    for member in fields(settings):
        if kind in member.metadata.get("kinds", [kind]):
            value = as_written(getattr(settings, member.name), kind)
            written |= value if is_flat(member) else {member.name: value}
    return written
