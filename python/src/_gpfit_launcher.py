"""The gpfit command that pip installs. It stands outside the package, so as not to wait for pyarrow's import."""

import os
import signal
import subprocess
import sys


def main() -> int:
    binary = os.path.join(os.path.dirname(__file__), "gpfit", "bin", "gpfit")
    if sys.platform != "win32":
        os.execv(binary, ["gpfit", *sys.argv[1:]])
    # Windows cannot replace a process. Its console sends Ctrl-C to both, and the binary answers it.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call([binary + ".exe", *sys.argv[1:]])
