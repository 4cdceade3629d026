"""Picks the columns of a table that are worth keeping, and says how well the choice holds on new rows.

`select` gives a `Result`, `explain` adds the reasons to one, and `inspect` shows how a table is read. `Selector` is
the same selection as a step of a scikit-learn pipeline.
"""

from fsel import _native

__version__ = _native.VERSION

# Names load on first use. The `fsel` command starts here too, and must not wait for NumPy or scikit-learn.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from fsel._calls import explain as explain
    from fsel._calls import inspect as inspect
    from fsel._calls import select as select
    from fsel._errors import FselWarning as FselWarning
    from fsel._result import Result as Result
    from fsel._selector import Selector as Selector

else:
    _MODULES = {
        "FselWarning": "_errors",
        "explain": "_calls",
        "inspect": "_calls",
        "select": "_calls",
        "Result": "_result",
        "Selector": "_selector",
    }

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name == "__all__":
            return __dir__()
        if name not in _MODULES:
            raise AttributeError(f"module 'fsel' has no attribute {name!r}")
        return getattr(import_module(f"fsel.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        from importlib.util import find_spec

        return ["__version__", *(name for name in _MODULES if name != "Selector" or find_spec("sklearn"))]
