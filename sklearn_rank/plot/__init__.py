"""Plots, in the style of scikit-learn's displays. Drawing needs the extra ``sklearn-rank[plot]``.

For learning and validation curves, use scikit-learn's `LearningCurveDisplay` and `ValidationCurveDisplay`.
"""

from ._accuracy import ActivityDisplay, HitsFlopsDisplay
from ._convergence import ConvergenceDisplay
from ._degrees import DegreeDisplay, RecommendedDegreeDisplay

__all__ = ["ActivityDisplay", "ConvergenceDisplay", "DegreeDisplay", "HitsFlopsDisplay", "RecommendedDegreeDisplay"]
