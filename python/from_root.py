"""The build backend of the repository's root: setuptools, run in this folder."""

import os

from setuptools.build_meta import *

os.chdir(os.path.dirname(os.path.abspath(__file__)))
