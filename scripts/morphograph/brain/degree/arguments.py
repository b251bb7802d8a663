"""Checks on what a caller hands to `weighted_degree`."""

from typing import Any

import numpy as np

from morphograph.arrays import Array
from morphograph.brain.degree.kernels import EXP, INVERSE
from morphograph.brain.degree.tiles import METRICS
from morphograph.config.parcel_measures import MAX_PARCELS
from morphograph.config.schema import checked
from morphograph.config.settings import Similarity, Thresholds
from morphograph.errors import InputError, check_limit, suggest
from morphograph.io.arguments import wrong_type

SIMILARITIES = {"exp": EXP, "inverse": INVERSE}


def checked_thresholds(**thresholds: float | None) -> list[Any]:
    """Their values in order. At most one may be given, within the limits that it has in a config."""
    given = [name for name, value in thresholds.items() if value is not None]
    if len(given) > 1:
        raise InputError(f"{' and '.join(given)} are both given. Choose one threshold.")
    settings = checked(Thresholds, **thresholds)
    if given and len(getattr(settings, given[0])) != 1:
        raise InputError(f"`{given[0]}` is one number here. Call the function once for each.")
    return [getattr(settings, name)[0] if name in given else None for name in thresholds]


def metric_for(profiles: Any, metric: str | None) -> str:
    """The metric that is named, or else the profiles' own."""
    return (_made_for(profiles) or "wasserstein") if metric is None else metric


def _made_for(profiles: Any) -> str | None:
    """The metric that `parcel_profiles` has noted in its table."""
    return getattr(profiles, "attrs", {}).get("metric")


def metric_code(metric: str) -> int:
    """The kernels' number for an edge metric."""
    if not isinstance(metric, str) or metric not in METRICS:
        raise InputError(f"'{metric}' is not an edge metric. {suggest(str(metric), METRICS)}")
    return METRICS[metric]


def similarity_code(similarity: str | None, metric: str) -> int:
    """The kernels' number for a similarity, or for the metric's default one."""
    if not (isinstance(similarity, str) and similarity in SIMILARITIES):
        first, *others = getattr(checked(Similarity, **{metric: similarity}), metric)
        if others:
            raise InputError("a degree has one similarity. Call the function once for each.")
        return SIMILARITIES[first]
    return SIMILARITIES[similarity]


def checked_profiles(profiles: Any, metric: str) -> Array:
    """The profiles as finite float64, in the shape that the metric reads."""
    try:
        values = np.asarray(profiles, np.float64)
    except (TypeError, ValueError):
        raise wrong_type("profiles", "a table of numbers", profiles, "Make one with parcel_profiles.") from None
    # Both of the other metrics read two columns, so the shape cannot show a mix-up.
    if (made_for := _made_for(profiles) or metric) != metric:
        raise InputError(
            f"these are profiles for '{made_for}', not '{metric}'. Give parcel_profiles the same `metric`."
        )
    has_moments = metric != "wasserstein"
    is_table = values.ndim == 2 and len(values) >= 2 and values.shape[1] > 0
    if not is_table or (has_moments and values.shape[1] != 2):
        wanted = "(N, 2)" if has_moments else "(N, quantiles)"
        raise InputError(f"profiles have shape {values.shape}, but '{metric}' needs {wanted} with N of 2 or more.")
    check_limit(len(values), MAX_PARCELS, "parcels", "Use larger parcels.")
    if not np.isfinite(values).all():
        raise InputError("profiles hold non-finite values (NaN or infinite). Leave those parcels out.")
    if has_moments and values[:, 1].min() < 0:
        raise InputError(
            f"the second column of '{metric}' profiles is a spread, but some are negative. Check their order."
        )
    return values
