"""Splitters that keep all rows of a pair on one side, and the comparison of models on their splits."""

from ._compare import compare
from ._report import Report
from ._splitters import ColdStartSplit, LeaveLastOut, SignedShuffleSplit

__all__ = ["ColdStartSplit", "LeaveLastOut", "Report", "SignedShuffleSplit", "compare"]
