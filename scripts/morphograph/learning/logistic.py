"""Logistic regression: a plain baseline, which suits a few columns such as a study's covariates."""

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from morphograph.learning.pipelines import class_weight, pipeline

# The L2 penalty amounts to a normal prior of this variance on each coefficient, in log-odds for one SD.
PRIOR_VARIANCE = 1.0
# Wide tables of correlated features need more than scikit-learn's 100.
MAX_ITERATIONS = 1000


def logistic(balance: str, seed: int) -> Pipeline:
    """A class-balanced, L2-regularised multinomial regression on standard scores."""
    regression = LogisticRegression(C=PRIOR_VARIANCE, class_weight=class_weight(balance), max_iter=MAX_ITERATIONS)
    return pipeline(StandardScaler(), regression, balance, seed)
