"""JSON objects with their fields as attributes. The fields are those of fsel's own schema."""

import json
from copy import deepcopy
from functools import cache
from typing import TYPE_CHECKING, Any

from fsel import _native

Schema = dict[str, Any]

LONGEST_LIST_SHOWN = 10


@cache
def schemas() -> dict[str, Schema]:
    return dict(json.loads(_native.schemas()))


class Record:
    """A field that the JSON leaves out is None, or empty if it is a list or a mapping."""

    def __init__(self, kind: str, fields: dict[str, Any]) -> None:
        self._kind = kind
        self._fields = fields

    def to_dict(self) -> dict[str, Any]:
        """The fields as the JSON has them."""
        return deepcopy(self._fields)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *schemas()[self._kind]["properties"]]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self._fields == other._fields

    def __repr__(self) -> str:
        fields = (f"{name}={brief(getattr(self, name, value))}" for name, value in self._fields.items())
        return f"{self._kind}({', '.join(fields)})"

    # Hidden from type checkers, which would otherwise accept any name.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            # pickle and copy ask for private names before there are any fields.
            if name.startswith("_") or name not in schemas()[self._kind]["properties"]:
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}", name=name, obj=self)
            self.__dict__[name] = _wrapped(self._fields.get(name), schemas()[self._kind]["properties"][name])
            return self.__dict__[name]


def brief(value: object) -> str:
    if isinstance(value, list) and len(value) > LONGEST_LIST_SHOWN:
        return f"{repr(value[:LONGEST_LIST_SHOWN])[:-1]}, and {len(value) - LONGEST_LIST_SHOWN} more]"
    return repr(value)


def _wrapped(value: Any, schema: Any) -> Any:
    if not isinstance(schema, dict):
        return value
    if value is None:
        return {"array": [], "object": {}, "string": "", "boolean": False}.get(str(schema.get("type")))
    if isinstance(value, list):
        return [_wrapped(item, schema.get("items")) for item in value]
    if not isinstance(value, dict):
        return value
    # An optional record is one of a reference and null.
    reference = schema.get("anyOf", [schema])[0].get("$ref")
    if reference:
        return Record(reference.rpartition("/")[2], value)
    return {key: _wrapped(item, schema.get("additionalProperties")) for key, item in value.items()}
