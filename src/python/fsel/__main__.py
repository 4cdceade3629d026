"""The `fsel` command."""

import signal
import sys

from fsel import _native


def main() -> int:
    # Python's own handler would only note Ctrl-C, for code that does not run again until the command ends.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["fsel", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
