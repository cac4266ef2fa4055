"""Ranking metrics for likes and dislikes, all from one pass over the scores."""

from ._estimators import evaluate
from ._matrices import evaluate_scores
from ._scorer import ranking_scorer

__all__ = ["evaluate", "evaluate_scores", "ranking_scorer"]
