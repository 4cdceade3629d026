"""Prints src/python/fsel/_types.pyi, from the options and the result's schema of the installed fsel."""

import json
import textwrap
from typing import Any

from fsel._record import Schema, schemas
from fsel._request import OPTIONS, Option

HEAD = """\
# Generated from fsel's declarations: FSEL_UPDATE_DOCS=1 tests/python/run

from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from os import PathLike
from typing import Any, Literal, Protocol, TypedDict

from numpy.typing import ArrayLike

from fsel._record import Record

class Model(Protocol):
    def fit(self, X: Any, y: Any, /) -> object: ...
"""

SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
FILE = "str | PathLike[str]"
# The options that take a value where the command line takes a text.
VALUES = {
    "against": f"{FILE} | Selection",
    "costs": f"{FILE} | Mapping[Any, float]",
    "exec": "str | Callable[[list[str]], float]",
    "max_memory": "str | float",
    "positive": "str | float",
    "test": "object",
    "time_limit": "str | float | timedelta",
}


def literal(values: list[str]) -> str:
    return f"Literal[{', '.join(json.dumps(value) for value in values)}]"


def option_type(option: Option) -> str:
    if option.name in VALUES:
        return VALUES[option.name]
    if option.arity == "flag":
        return "bool"
    if option.arity == "many":
        return "str | float | Iterable[str | float]"
    if option.takes_array:
        return "ArrayLike"
    if option.choices:
        return literal(option.choices) + (" | Model" if option.name == "estimator" else "")
    return {"text": FILE if option.placeholder == "FILE" else "str", "whole": "int", "number": "float"}[option.type]


def field_type(schema: Any) -> str:
    if not isinstance(schema, dict):
        return "Any"
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        # The one other kind of definition is a choice among words.
        return str(name) if "properties" in schemas()[name] else "str"
    if "anyOf" in schema:
        return " | ".join(map(field_type, schema["anyOf"]))
    kind = schema["type"]
    if isinstance(kind, list):
        return " | ".join(field_type(schema | {"type": one}) for one in kind)
    if kind == "array":
        return f"list[{field_type(schema.get('items'))}]"
    if kind == "object":
        return f"dict[str, {field_type(schema.get('additionalProperties'))}]"
    return SCALARS[kind]


def field(name: str, annotation: str, about: str) -> list[str]:
    text = " ".join(about.replace("\\", "\\\\").split())
    return [f"    {line}" for line in [f"{name}: {annotation}", *textwrap.wrap(text and f'"""{text}"""', 116)]]


def record(name: str, schema: Schema) -> list[str]:
    lines = ["", f"class {name}(Record):"]
    for own, about in schema["properties"].items():
        lines += field(own, field_type(about), about.get("description", ""))
    return lines


def stub() -> str:
    lines = ["class Options(TypedDict, total=False):"]
    for keyword, option in OPTIONS.items():
        if keyword != "target":
            lines += field(keyword, f"{option_type(option)} | None", option.help)
    for name, schema in schemas().items():
        if "properties" in schema:
            lines += record(name, schema)
    return "\n".join([HEAD, *lines, ""])


if __name__ == "__main__":
    print(stub(), end="")
