"""The result of a selection."""

from __future__ import annotations

import html
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fsel import _native, _transform
from fsel._errors import blaming
from fsel._record import Record, brief

if TYPE_CHECKING:
    from fsel._types import Selection
else:
    Selection = Record


class Result(Selection):
    """The columns that a run chose, and the evidence for them. Each field of the command's JSON is an attribute."""

    def __init__(self, text: str) -> None:
        """For JSON that fsel has just written. `from_json` checks any other."""
        super().__init__("Selection", json.loads(text))
        self._text = text

    @classmethod
    def from_json(cls, text: str) -> Result:
        """Opens a result in any released format."""
        with blaming("text"):
            return cls(_native.check_result(text))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Result:
        """Reads what `save` or the command wrote."""
        with blaming("path"):
            return cls(_native.read_result(path))

    def to_json(self) -> str:
        """The JSON that the command writes."""
        return self._text

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_bytes(self._text.encode())

    def to_html(self) -> str:
        """The report, as one self-contained page."""
        return _native.html(self._text)

    def transform(self, table: Any) -> Any:
        """The selected columns of a frame or an array, in the order of `selected` and as a table of the same kind.

        Products and the parts of dates are rebuilt.
        """
        with blaming("table"):
            return _transform.transform(self._text, table)

    def __reduce__(self) -> tuple[type[Result], tuple[str]]:
        return type(self), (self._text,)

    def __repr__(self) -> str:
        score = f", held_out={self.validation.held_out:.3f}" if self.validation else ""
        return f"Result(selected={brief(self.selected)}{score})"

    def _repr_html_(self) -> str:
        # In a frame, the page's styles and the notebook's leave each other alone.
        style = "width: 100%; height: 40em; border: 0; resize: vertical"
        page = html.escape(self.to_html())
        return f'<iframe title="fsel report" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'
