"""Settings: the schema's defaults, and plain-language checks against it. Shared by the workflow and Python calls."""

import math
from collections.abc import Iterator
from copy import deepcopy
from functools import cache
from typing import Any

import yaml

from morphograph.errors import InputError, suggest
from morphograph.io.files import RESOURCES

Settings = dict[str, Any]


@cache
def schema() -> Settings:
    return yaml.load((RESOURCES / "config.schema.yaml").read_bytes(), yaml.CSafeLoader)


def dataset_schema() -> Settings:
    return schema()["$defs"]["dataset"]


def complete(value: Any, node: Settings, kind: str | None = None) -> Any:
    """A copy with defaults filled in, and with what people type (`SWC`, `1e-6`, `15` for `[15]`) in its usual form."""
    node = dataset_schema() if "$ref" in node else node
    types = [node["type"]] if isinstance(node.get("type"), str) else node.get("type", [])
    if value is None and "null" not in types:
        value = {} if "object" in types else node.get("default")
    if isinstance(value, dict):
        kind = str(value.get("kind", kind)).lower() if "kind" in node.get("properties", {}) else kind
        known = node.get("properties", {})
        defaults = {
            key: deepcopy(sub["default"]) for key, sub in known.items() if "default" in sub and _suits(sub, kind)
        }
        others = node.get("additionalProperties") or {}
        return {str(key): complete(item, known.get(key, others), kind) for key, item in (defaults | value).items()}
    if value is not None and "array" in types:
        items = list(value) if hasattr(value, "__len__") and not isinstance(value, str) else [value]
        return [complete(item, node["items"], kind) for item in items]
    return _scalar(value.item() if hasattr(value, "item") else value, node, types)


def _scalar(value: Any, node: Settings, types: list[str]) -> Any:
    if isinstance(value, str) and ("enum" in node or "anyOf" in node or "lowercase" in node):
        return value.strip().lower()
    if "string" in types and type(value) in (int, float):
        return str(value)
    if isinstance(value, str | float) and {"number", "integer"} & set(types):
        try:
            number = float(value)
        except ValueError:
            return value
        if not math.isfinite(number):
            return str(value)
        return int(number) if "integer" in types and number.is_integer() else number
    return value


def _suits(node: Settings, kind: str | None) -> bool:
    return (
        kind is None or kind in node.get("kinds", [kind]) or kind not in dataset_schema()["properties"]["kind"]["enum"]
    )


def mistakes(value: Any, node: Settings) -> Iterator[tuple[tuple[str, ...], str]]:
    """Where each mistake in completed settings is, and what it is."""
    from jsonschema import Draft202012Validator

    for error in Draft202012Validator({**node, "$defs": schema()["$defs"]}).iter_errors(value):
        where = tuple(str(part) for part in error.absolute_path)
        rule: Any = error.schema
        given: Any = error.instance
        if error.validator == "additionalProperties":
            for key in sorted(set(given) - set(rule["properties"])):
                misplaced = not where and key in dataset_schema()["properties"]
                hint = (
                    "It belongs under a dataset's name in `datasets:`."
                    if misplaced
                    else suggest(key, rule["properties"])
                )
                yield where, f"unknown key '{key}'. {hint}"
        elif error.validator in ("enum", "anyOf"):
            choices = rule["enum"] if "enum" in rule else rule["anyOf"][0]["enum"]
            yield where, f"'{given}' is not known. {suggest(str(given), filter(None, choices))}"
        elif isinstance(given, bool) and "string" in rule.get("type", ()):
            yield where, "YAML reads yes, no, on and off as true or false. Put the word in quotes."
        else:
            yield where, f"{error.message}."


def misplaced_keys(value: Settings, node: Settings, kind: str) -> Iterator[str]:
    for key, sub in node.get("properties", {}).items():
        if key in value and not _suits(sub, kind):
            yield f"'{key}' applies to kind {' or '.join(sub['kinds'])}, not {kind}. Remove it."
        elif isinstance(value.get(key), dict):
            yield from misplaced_keys(value[key], sub, kind)


def joins_pieces(settings: Settings, kind: str) -> bool:
    """Whether separate pieces are bridged. Unless `components` says otherwise, only networks keep just the longest."""
    return settings["components"] == "join" if settings["components"] else kind != "network"


def resolve(given: Settings, section: str | None = None) -> Settings:
    """A dataset's settings, or one section, for a Python call: the defaults, with `given` checked and laid over."""
    node = dataset_schema()["properties"][section] if section else {**dataset_schema(), "required": []}
    given = {key: value for key, value in given.items() if value is not None}
    if not given:
        return _defaults(section)
    settings = complete(given, node)
    if found := [
        f"{'.'.join(where) or 'settings'}: {what}" for where, what in mistakes({k: settings[k] for k in given}, node)
    ]:
        raise InputError(" ".join(found))
    return settings


@cache
def _defaults(section: str | None) -> Settings:
    return complete({}, dataset_schema()["properties"][section] if section else dataset_schema())
