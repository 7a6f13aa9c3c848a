"""The `tippe` command that pip installs. It stands outside the package, so that it starts without importing NumPy."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "tippe", "bin", "tippe")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that
    os.execv(program, ["tippe", *sys.argv[1:]])
