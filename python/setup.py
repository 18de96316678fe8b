"""Builds the gpfit binary into the package: for this machine, or for the one that python/wheels names.

Without Go or the Go sources, the package is the client alone, and runs a binary that is installed apart.
"""

import os
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

HERE = Path(__file__).resolve().parent
PLATFORM = os.environ.get("GPFIT_WHEEL_PLATFORM")
WITH_BINARY = bool(PLATFORM or shutil.which("go") and (HERE.parent / "cmd" / "gpfit").is_dir())


class Package(Distribution):
    def has_ext_modules(self):
        return WITH_BINARY


class Build(build_py):
    def run(self):
        shutil.rmtree(self.build_lib, ignore_errors=True)  # It may hold the binary of another system.
        super().run()
        if WITH_BINARY:
            folder = Path(HERE / "src" if self.editable_mode else self.build_lib, "gpfit", "bin").resolve()
            command = ["go", "build", "-trimpath", "-ldflags=-s -w", "-o", f"{folder}{os.sep}", "./cmd/gpfit"]
            subprocess.run(command, cwd=HERE.parent, env={**os.environ, "CGO_ENABLED": "0"}, check=True)


class Wheel(bdist_wheel):
    def get_tag(self):
        return "py3", "none", PLATFORM or super().get_tag()[2]


setup(
    distclass=Package,
    cmdclass={"build_py": Build, "bdist_wheel": Wheel},
    entry_points={"console_scripts": ["gpfit = _gpfit_launcher:main"] if WITH_BINARY else []},
)
