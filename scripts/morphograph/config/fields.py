"""How a setting is declared, and the JSON schema that follows from the declarations."""

from collections.abc import Sequence
from dataclasses import MISSING, Field, field, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

Schema = dict[str, Any]
_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


def setting(default: Any = MISSING, **rules: Any) -> Any:
    """A field with its default, and with JSON Schema keywords beyond what its annotation says.

    Three keywords are our own: `kinds` limits the key to those kinds of dataset, `column` marks names of sheet
    columns, and `file` marks the path of an input.
    """
    return field(default=default, metadata=rules)


def section(of: type, kinds: Sequence[str] | None = None) -> Any:
    """A group of settings whose keys stand directly in the parent's mapping."""
    return field(default_factory=of, metadata={"flat": True, **({"kinds": kinds} if kinds else {})})


def is_flat(member: Field[Any]) -> bool:
    """Whether the field was declared by `section`."""
    return "flat" in member.metadata


def without_none(annotation: Any) -> Any:
    """X for `X | None`; any other annotation as it is."""
    options = [option for option in get_args(annotation) if option is not NoneType]
    return options[0] if get_origin(annotation) in (UnionType, Union) and len(options) == 1 else annotation


@cache
def schema_of(settings: type) -> Schema:
    """The schema of a dataclass of settings."""
    properties: dict[str, Schema] = {}
    required = []
    for member in fields(settings):
        rules = dict(member.metadata)
        if rules.pop("flat", False):
            for key, node in _node(member.type)["properties"].items():
                if key in properties:  # a key of two sections applies to the kinds of both
                    properties[key] = properties[key] | {"kinds": [*properties[key]["kinds"], *rules["kinds"]]}
                else:
                    properties[key] = rules | node
            continue
        node = properties[member.name] = _merged(_node(member.type), rules)
        if member.default is MISSING:
            required.append(member.name)
        elif is_dataclass(member.default):
            node["default"] = {}
        elif member.default is not None or "properties" not in node:  # an optional section is on once it is named
            node["default"] = list(member.default) if isinstance(member.default, tuple) else member.default
            if member.default is None:
                _allow_null(node)
    return {"type": "object", "additionalProperties": False, "required": required, "properties": properties}


def _node(annotation: Any) -> Schema:
    annotation = without_none(annotation)
    origin, arguments = get_origin(annotation), get_args(annotation)
    if isinstance(annotation, type) and is_dataclass(annotation):
        return dict(schema_of(annotation))
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin is tuple:
        return {"type": "array", "items": _node(arguments[0])}
    if origin is dict:
        return {"type": "object", "additionalProperties": _node(arguments[1])}
    if origin in (UnionType, Union):
        return {"anyOf": [_node(option) for option in arguments]}
    return {"type": _JSON_TYPES[annotation]}


def _merged(node: Schema, rules: Schema) -> Schema:
    return node | {key: _merged(node[key], rule) if isinstance(rule, dict) else rule for key, rule in rules.items()}


def _allow_null(node: Schema) -> None:
    if "enum" in node:
        node["enum"] = [*node["enum"], None]
    else:
        node["type"] = [node["type"], "null"]
