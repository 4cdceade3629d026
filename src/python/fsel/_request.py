"""Turns a call's arguments into what Rust reads. The options are those that the command line declares."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from numbers import Integral, Real
from typing import Any

import numpy as np

from fsel import _columns, _native
from fsel._errors import blaming
from fsel._kinds import is_path, is_sparse, positional_name
from fsel._result import Result


@dataclass(frozen=True)
class Option:
    name: str
    help: str
    part: str
    placeholder: str
    arity: str
    type: str
    choices: list[str]

    @property
    def takes_array(self) -> bool:
        return self.name == "target" or self.placeholder == "COL"

    @property
    def needs_file(self) -> bool:
        return self.part == "reading" and self.name not in ("decimal", "missing", "keep_sentinels", "ignore_case")

    @property
    def names_columns(self) -> bool:
        return self.takes_array or self.placeholder.endswith("COLS")


OPTIONS = {fields.pop("keyword"): Option(**fields) for fields in json.loads(_native.options())}


class Input:
    """A table, and by option the arrays that go beside it."""

    def __init__(self, table: Any) -> None:
        self.path = os.fspath(table) if is_path(table) else None
        self.sparse = _columns.of_sparse(table) if is_sparse(table) else None
        self.columns: _columns.Named = []
        self.has_names = self.path is not None
        if self.path is None and self.sparse is None:
            self.columns, self.has_names = _columns.of_table(table)
        self.arrays: list[tuple[str, _columns.Named]] = []

    def add(self, keyword: str, values: Any, names: list[str] | None = None) -> None:
        columns = _columns.of_array(values)
        n_wanted = len(names) if names else len(columns) if keyword == "target" and columns else 1
        if len(columns) != n_wanted:
            raise ValueError(f"this has {len(columns)} columns, not {n_wanted}")
        if not names:
            spare = [keyword] if len(columns) == 1 else [f"{keyword}_{at}" for at in range(len(columns))]
            # Several names are joined by commas.
            names = [own.replace(",", " ") or other for (own, _), other in zip(columns, spare, strict=True)]
        self.arrays.append((keyword, [(name, column) for name, (_, column) in zip(names, columns, strict=True)]))


@dataclass
class Request:
    table: Input
    texts: dict[str, list[str]] = field(default_factory=dict)
    costs: list[tuple[str, float]] | None = None
    against: str | None = None
    test: Input | None = None

    def set(self, option: Option, value: Any) -> None:
        name = option.name
        if option.takes_array and not _is_scalar(value) and not (name == "target" and _are_names(value)):
            self.table.add(name, value)
        elif name == "costs" and hasattr(value, "items"):
            self.costs = [(self._text(OPTIONS["keep"], column), float(cost)) for column, cost in value.items()]
        elif name == "against" and isinstance(value, Result):
            self.against = value.to_json()
        elif name == "test" and not is_path(value):
            self.test = self._test_table(value)
        else:
            self.texts[name] = self._texts(option, value)

    def _test_table(self, value: Any) -> Input:
        if not isinstance(value, tuple):
            return Input(value)
        features, target = value
        names = [name for name, _ in dict(self.table.arrays).get("target", [])] or self.texts.get("target")
        if not names:
            raise ValueError("a pair of features and target needs `target` for the main table too")
        test = Input(features)
        test.add("target", target, names)
        return test

    def _texts(self, option: Option, value: Any) -> list[str]:
        if option.arity == "flag":
            if not isinstance(value, bool | np.bool_):
                raise TypeError(f"expected True or False, not {type(value).__name__}")
            return [""] if value else []
        if isinstance(value, Mapping) and option.name in ("bundle", "missing"):
            key = OPTIONS["keep" if option.name == "missing" else "positive"]
            pairs = [(name, item) for name, items in value.items() for item in _listed(items)]
            return [f"{self._text(key, name)}={self._text(option, item)}" for name, item in pairs]
        if option.arity == "one" and option.name != "target":
            return [self._text(option, value)]
        texts = [self._text(option, item) for item in _listed(value)]
        if option.name == "only" and not texts:
            raise ValueError("the list names no column, so there is nothing to choose from")
        return texts if option.arity == "many" else [",".join(texts)]

    def _text(self, option: Option, value: Any) -> str:
        if isinstance(value, bool | np.bool_):
            if option.placeholder in ("CLASS", "WORDS"):
                return str(value).lower()
        elif isinstance(value, Integral) and option.names_columns and not self.table.has_names:
            return positional_name(value)
        elif isinstance(value, Real):
            return str(value)
        elif isinstance(value, timedelta) and option.placeholder == "TIME":
            return str(value.total_seconds())
        elif is_path(value) and option.type == "text":
            # Rust has no place for the half characters that stand for a file name's stray bytes.
            return os.fsdecode(value).encode().decode()
        expected = {"text": "a string", "whole": "a whole number", "number": "a number"}[option.type]
        raise TypeError(f"expected {expected}, not {type(value).__name__}")


def _is_scalar(value: object) -> bool:
    return isinstance(value, str) or not (isinstance(value, Iterable) or hasattr(value, "__array__"))


def _listed(value: Any) -> list[Any]:
    return [value] if _is_scalar(value) else list(value)


def _are_names(value: object) -> bool:
    """A list of strings names columns unless one repeats, as the classes of rows do."""
    is_texts = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
    return is_texts and 0 < len(_listed(value)) == len(set(_listed(value)))


def request(table: Any, options: Mapping[str, Any]) -> Request:
    with blaming("table"):
        made = Request(Input(table))
    # In the declared order, which has the target before the test table that follows it.
    for keyword, option in OPTIONS.items():
        if options.get(keyword) is not None:
            with blaming(keyword):
                made.set(option, options[keyword])
    if not is_path(table) and not is_path(options.get("test")):
        for name, texts in made.texts.items():
            if texts and name in OPTIONS and OPTIONS[name].needs_file:
                raise ValueError(f"`{name}` says how a file is read, and the table is no file; drop it")
    return made
