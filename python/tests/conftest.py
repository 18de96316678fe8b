import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# Without this, which SciPy reads on import, scikit-learn skips one of its checks.
os.environ["SCIPY_ARRAY_API"] = "1"


@pytest.fixture(scope="session", autouse=True)
def binary(tmp_path_factory):
    """The gpfit binary: $GPFIT_BINARY, or one built from this checkout."""
    if "GPFIT_BINARY" not in os.environ:
        path = tmp_path_factory.mktemp("bin") / "gpfit"
        subprocess.run(["go", "build", "-o", path, "./cmd/gpfit"], cwd=ROOT, check=True)
        os.environ["GPFIT_BINARY"] = str(path)
    return os.environ["GPFIT_BINARY"]


@pytest.fixture(scope="session")
def testdata():
    return ROOT / "testdata"
