"""Flags on samples that were imaged or traced unlike the rest. Flagged samples are kept.

The comparison is with the whole cohort, so that it also shows a group that was acquired in its own way.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from statistics import NormalDist, median, median_low
from typing import NamedTuple

from morphograph.config import neurites
from morphograph.config.units import MICROMETRES
from morphograph.study.design import Design
from morphograph.study.exclusions import Record


class Quantity(NamedTuple):
    """A length that the instrument or the tracing sets. Values within a factor of `tolerance` count as alike.

    One that `scatters` also differs by chance between samples that were acquired alike.
    """

    title: str
    tolerance: float
    scatters: bool = False


POINT_SPACING, MIN_RADIUS, PIXEL, FRAME_SIZE = "point_spacing", "min_radius", "pixel", "frame_size"
NEURITE_TYPES, OUTLIER, NEAR_COPY = "neurite_types", "outlier", "near_copy"
QUANTITIES = {
    POINT_SPACING: Quantity("point spacing", 1.3, scatters=True),
    MIN_RADIUS: Quantity("smallest radius", 1.3, scatters=True),
    PIXEL: Quantity("pixel size", 1.05),
    FRAME_SIZE: Quantity("frame size", 1.1),
}
# Each flag has the name of its column in qc.tsv.
FLAG_TITLES = {name: quantity.title for name, quantity in QUANTITIES.items()}
FLAG_TITLES |= {
    NEURITE_TYPES: "neurite types",
    OUTLIER: "outlying shape",
    NEAR_COPY: "nearly the same shape as another sample",
}

# The usual value is that of the closest-packed samples. They are under half, so that one of two equal sets will do.
USUAL_SHARE = 0.45
UNUSUAL_SDS = 5
# A value that this share of a cohort has, or all of a subject's samples, was set rather than measured.
SHARED_BY_COHORT, MIN_SHARING = 0.1, 3
SETTING_DIGITS = 4
UNTYPED, AXON, DENDRITE, APICAL, CUSTOM = "untyped", "axon", "dendrite", "apical", "custom"
_NEURITES = {
    neurites.UNDEFINED: UNTYPED,
    neurites.SOMA: UNTYPED,
    neurites.AXON: AXON,
    neurites.BASAL: DENDRITE,
    neurites.APICAL: APICAL,
}
# Having an apical dendrite is biology, and is unusual only in a group that is this much of one mind.
APICAL_AGREEMENT = 0.9
MIN_OUTLYING_GROUP = 3
# Two graphs are near-copies if no number of their signatures differs by more.
SIGNATURE_TOLERANCE = 0.01
# Each is held against at most so many of the next larger graphs.
MAX_RIVALS = 50


def with_flags(records: list[Record], design: Design) -> list[Record]:
    """The records with the flags that follow from their facts. `design` is that of the kept samples."""
    by_sample = {record.sample: record for record in records}
    kept = [by_sample[sample] for sample in design.samples]
    details = {name: _unusual_quantities(name, kept, design) for name in QUANTITIES}
    details[NEURITE_TYPES] = _unusual_apicals(kept, design) | _unusual_neurites(kept)
    details[OUTLIER] = _outlying_warps(kept, design)
    details[NEAR_COPY] = _near_copies(kept, design)
    for name, found in details.items():
        for sample, detail in found.items():
            by_sample[sample] = by_sample[sample].flagged(name, detail)
    return list(by_sample.values())


def figure(value: float, unit: str | None = None, digits: int = 3) -> str:
    """A number for a sentence, and its unit if it has one. No digit before the point is rounded away."""
    text = f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value:.{digits}g}"
    return f"{text} {unit.replace(MICROMETRES, 'µm')}" if unit else text


def figures(first: float, second: float) -> tuple[str, str]:
    """Two numbers for a sentence, with as many digits as tell them apart."""
    pairs = [(figure(first, digits=digits), figure(second, digits=digits)) for digits in range(3, 10)]
    return next((pair for pair in pairs if pair[0] != pair[1]), pairs[0])


def is_setting(values: Mapping[str, float], design: Design) -> bool:
    """Whether most samples repeat a value, as with a camera's frame or a tracer's floor, and unlike cropped cells."""
    subject_of = dict(zip(design.samples, design.subjects, strict=True))
    rounded = [(subject_of[sample], f"{value:.{SETTING_DIGITS}g}") for sample, value in values.items()]
    in_cohort, in_subject = Counter(value for _, value in rounded), Counter(rounded)
    sizes = Counter(subject for subject, _ in rounded)
    shared = sum(
        in_cohort[value] >= max(SHARED_BY_COHORT * len(rounded), MIN_SHARING)
        or in_subject[subject, value] >= max(sizes[subject], MIN_SHARING)
        for subject, value in rounded
    )
    return 2 * shared > len(rounded)


def _unusual_quantities(name: str, kept: list[Record], design: Design) -> dict[str, str]:
    values = {record.sample: record.facts[name] for record in kept if record.facts.get(name)}
    if not values or (name == FRAME_SIZE and not is_setting(values, design)):
        return {}
    quantity, (usual, by_chance) = QUANTITIES[name], _usual_value(list(values.values()))
    reach = max(math.log(quantity.tolerance), by_chance if quantity.scatters else 0)
    unusual = {sample: value for sample, value in values.items() if abs(math.log(value / usual)) > reach}
    others = f"{_who(len(values) - len(unusual), len(values))} {figure(usual)}"
    unit = kept[0].facts.get("unit")
    return {sample: f"{quantity.title} {figure(value, unit)}, where {others}" for sample, value in unusual.items()}


def _usual_value(values: list[float]) -> tuple[float, float]:
    """The middle of the closest-packed values, and the log of the factor by which chance may set another apart."""
    logs = sorted(map(math.log, values))
    size = min(max(math.ceil(USUAL_SHARE * len(logs)), MIN_SHARING), len(logs))
    first = min(range(len(logs) - size + 1), key=lambda start: logs[start + size - 1] - logs[start])
    packed = logs[first : first + size]
    sd = (packed[-1] - packed[0]) / (2 * NormalDist().inv_cdf((1 + USUAL_SHARE) / 2))
    # The closest few of a small cohort are close by chance.
    caution = 1 + 2 * UNUSUAL_SDS / size
    return math.exp(median_low(packed)), UNUSUAL_SDS * caution * sd


def _who(count: int, total: int) -> str:
    if 2 * count > total:
        return "most have"
    return "one other has" if count == 1 else f"{count:,} others have"


def neurite_names(types: Iterable[int]) -> str:
    """SWC's type codes as qc.tsv gives them, such as `axon+dendrite`."""
    return "+".join(dict.fromkeys(_NEURITES.get(code, CUSTOM) for code in sorted(types)))


def traced_neurites(names: str) -> str:
    """The same with apical dendrites as any other: what was traced, whatever the type of cell."""
    return "+".join(dict.fromkeys(names.replace(APICAL, DENDRITE).split("+")))


def _unusual_neurites(kept: list[Record]) -> dict[str, str]:
    traced = {record.sample: traced_neurites(names) for record in kept if (names := record.facts.get(NEURITE_TYPES))}
    if not traced:
        return {}
    usual, count = Counter(sorted(traced.values())).most_common(1)[0]
    others = f"{_who(count, len(traced))} {usual}"
    return {sample: f"neurite types {own}, where {others}" for sample, own in traced.items() if own != usual}


def _unusual_apicals(kept: list[Record], design: Design) -> dict[str, str]:
    details: dict[str, str] = {}
    for members in _labelled_groups(kept, design):
        having = {record.sample for record in members if APICAL in record.facts.get(NEURITE_TYPES, "")}
        if len(having) >= APICAL_AGREEMENT * len(members):
            lacking = (record.sample for record in members if record.sample not in having)
            details |= dict.fromkeys(lacking, "no apical dendrite, where most of its group have one")
        elif len(members) - len(having) >= APICAL_AGREEMENT * len(members):
            details |= dict.fromkeys(having, "an apical dendrite, where most of its group have none")
    return details


def _labelled_groups(kept: list[Record], design: Design) -> list[list[Record]]:
    members = defaultdict(list)
    for record, group in zip(kept, design.groups, strict=True):
        members[group].append(record)
    return [records for group, records in members.items() if group]


def _near_copies(kept: list[Record], design: Design) -> dict[str, str]:
    """Graphs that repeat another's shape. Exact copies count once already, and are not compared."""
    exact = dict(design.copy_of)
    ranked = sorted((own.signature, own.sample) for own in kept if own.signature and own.sample not in exact)
    twins: dict[str, str] = {}
    for rank, (signature, sample) in enumerate(ranked):
        for rival, other in ranked[rank + 1 : rank + 1 + MAX_RIVALS]:
            gaps = [abs(first - second) for first, second in zip(signature, rival, strict=True)]
            if max(gaps[:2]) > SIGNATURE_TOLERANCE:  # these two lead the order, so no later one is nearer
                break
            if max(gaps) <= SIGNATURE_TOLERANCE:
                twins[sample], twins[other] = other, sample
                break
    return {sample: f"the same shape as {twin}, up to position or rounding" for sample, twin in twins.items()}


def _outlying_warps(kept: list[Record], design: Design) -> dict[str, str]:
    """Where most of a group is far from the cohort's median, that is the group's effect."""
    far = {record.sample: record.facts["distance_from_median"] for record in kept if record.facts.get(OUTLIER)}
    if not far:
        return {}
    for members in _labelled_groups(kept, design):
        own = far.keys() & {record.sample for record in members}
        if len(own) >= MIN_OUTLYING_GROUP and 2 * len(own) > len(members):
            far = {sample: distance for sample, distance in far.items() if sample not in own}
    usual = figure(median(record.facts["distance_from_median"] for record in kept))
    return {
        sample: f"distance from the median map {figure(own)}, where most have {usual}" for sample, own in far.items()
    }
