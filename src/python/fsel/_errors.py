"""Errors that name the keyword at fault, and fsel's warnings."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class FselWarning(UserWarning):
    """Something that changed the answer, or that should change how it is read."""

    def __init__(self, message: str, kind: str = "") -> None:
        super().__init__(message)
        self.kind = kind


@contextmanager
def blaming(keyword: str) -> Iterator[None]:
    """Names `keyword` in an error about its value."""
    try:
        yield
    except (TypeError, ValueError) as error:
        raise (ValueError if isinstance(error, ValueError) else TypeError)(f"`{keyword}`: {error}") from None


def check_keywords(function: str, given: Iterable[str], known: Collection[str]) -> None:
    for keyword in given:
        if keyword not in known:
            hint = "".join(f"; did you mean `{near}`?" for near in get_close_matches(keyword, list(known), n=1))
            raise TypeError(f"{function}() has no keyword `{keyword}`{hint}")
