"""Gaussian process regression on pandas, Polars and pyarrow tables, through the gpfit command.

Keyword arguments are the command's flags: ``y_sd=["a", "b"]`` is ``--y-sd a,b``.
"""

from gpfit._command import GpfitError, GpfitWarning
from gpfit._model import Functions, Model, fit, learn, load

__all__ = ["Functions", "GpfitError", "GpfitWarning", "Model", "fit", "learn", "load"]
