"""What both tracks' pages say about the study: its design, what was left out, and how it was tested."""

from itertools import pairwise

import pandas as pd

from morphograph import __version__
from morphograph.errors import counted, listing
from morphograph.plan.running import LIBRARIES
from morphograph.report.page import Page
from morphograph.report.results import Results
from morphograph.study.contrasts import contrasts_of
from morphograph.study.design import Design
from morphograph.study.estimability import near_confounders

NAMED_EXCLUSIONS = 3
_USUAL_SUBJECTS = {"swc": "animal", "network": "town"}


def subject_sentence(results: Results) -> str:
    """Which column, if any, made the subjects."""
    design = results.design
    if design.subject_guessed:
        return (
            f"The subject is the unit of every test: the column '{design.subject_column}' was taken for it by its name "
            "(`subject` changes that)."
        )
    if design.subject_column:
        return f"The {_subject(design)} is the unit of every test."
    if results.settings.study.subject:
        return "Rows count as independent (`subject: none`)."
    usual = _USUAL_SUBJECTS.get(results.settings.kind, "individual")
    return f"No column names a subject, so rows count as independent; if several are of one {usual}, set `subject`."


def _subject(design: Design) -> str:
    """With its column, if that has another name."""
    return "subject" if design.subject_column == "subject" else f"subject ('{design.subject_column}')"


def design_sentence(design: Design) -> str:
    """What is estimated, beyond a plain difference between independent groups."""
    clauses = []
    if design.predictor:
        clauses.append(f"The effect is the slope on '{design.predictor.name}'")
    elif design.compared:
        clauses.append(f"The reference group is {design.compared[0]}")
    if design.covariates:
        names = ", ".join(covariate.name for covariate in design.covariates)
        clauses.append(f"{'and effects are' if clauses else 'Effects are'} adjusted for {names}")
    sentences = [", ".join(clauses) + "."] if clauses else []
    if design.interaction:
        role = "" if design.interaction.levels else ", taken as a quantity"
        sentences.append(f"It is also tested whether the effect differs by '{design.interaction.name}'{role}.")
    if repeated := _repeated_subjects(design):
        varied = [design.predictor.name if design.predictor else "group"]
        varied += [design.interaction.name] if design.interaction else []
        sentences.append(
            f"Measures are repeated: {counted(repeated, 'subject')} with more than one {' or '.join(varied)}."
        )
    return " ".join(sentences)


def _repeated_subjects(design: Design) -> int:
    subjects = [block.subject for block in design.blocks]
    return len({first for first, second in pairwise(subjects) if first == second})


def confounders(design: Design) -> dict[str, str]:
    """For each contrast whose term a covariate nearly determines, a sentence that says so."""
    found = (
        {contrast.name: near_confounders(design, contrast) for contrast in contrasts_of(design)}
        if design.covariates
        else {}
    )
    return {name: f"Caution: {text}." for name, text in found.items() if text}


def notices(page: Page, results: Results) -> None:
    """Exclusions, and whatever else the jobs have noted, go to the top. Exclusions are also listed in this section."""
    qc = results.table("qc")
    excluded = qc[qc["status"] != "ok"]
    if len(excluded):
        page.notices += _exclusions(excluded, len(qc))
        page.table(
            "excluded",
            excluded,
            {"sample": "Sample", "group": "Group", "reason": "Reason"},
            "Excluded samples (qc.tsv).",
        )
    noted = (notice for receipt in results.receipts.values() for notice in receipt.notices)
    page.notices += [notice for notice in dict.fromkeys(noted) if not notice.startswith("Excluded ")]


def _exclusions(excluded: pd.DataFrame, n_samples: int) -> list[str]:
    """A few each with its reason, and more in one notice."""
    if len(excluded) <= NAMED_EXCLUSIONS:
        return [f"Excluded {row.sample}: {row.reason}" for row in excluded.itertuples()]
    names = listing(excluded["sample"], NAMED_EXCLUSIONS)
    return [f"Excluded {len(excluded):,} of {n_samples:,} samples ({names}); qc.tsv has each reason."]


def exclusion_sentence(results: Results) -> str:
    """For a methods paragraph."""
    qc = results.table("qc")
    excluded, copies = (qc["status"] != "ok").sum(), len(results.design.copy_of)
    sentence = f"Of {counted(len(qc), 'sample')}, we excluded {excluded:,} that could not be read or used."
    counted_once = (
        f" {counted(copies, 'exact duplicate')} of other samples did not count in tests or classifiers."
        if copies
        else ""
    )
    return (sentence if excluded else "No sample was excluded.") + counted_once


def model_sentences(results: Results, what: str, tests: pd.DataFrame, moderated: bool = False) -> str:
    """How `what` (such as "each feature") was tested, for a methods paragraph. `tests` are the engine's rows."""
    design = results.design
    terms = [f"'{design.predictor.name}'" if design.predictor else "group"]
    if design.interaction:
        terms.append(f"'{design.interaction.name}' and, in a second model, their interaction")
    adjusted = f", adjusted for {listing(c.name for c in design.covariates)}" if design.covariates else ""
    averaged = f" was averaged within each {_subject(design)} and condition, and" if design.subject_column else ""
    gaps, unit = "", "subject" if design.subject_column else results.independent[:-1]
    if _repeated_subjects(design):
        gaps = " Where repeated measures were unbalanced, they were weighted as by a random intercept for the subject."
    return (
        f"{what.capitalize()}{averaged} was fitted by a linear model of {', '.join(terms)}{adjusted}, with CR2 errors "
        f"clustered by {unit} and Satterthwaite's degrees of freedom"
        f"{', the variances moderated across features as in limma' if moderated else ''}.{gaps} "
        f"{_corrections(tests['relabellings'].dropna(), results.independent)}"
    )


def _corrections(relabellings: pd.Series, units: str) -> str:
    by_model = "Benjamini and Hochberg's and Bonferroni's corrections were applied to the model's p values"
    if not relabellings.any():
        return f"{by_model}, since the design allows too few relabellings."
    rest = "" if relabellings.all() else f" For tests that allow too few relabellings, {by_model}."
    return (
        "False discovery rates are Benjamini and Hochberg's and family-wise p values are from the largest t, both "
        f"calibrated by {relabellings.max():,.0f} Freedman-Lane relabellings of whole {units} or their "
        f"conditions.{rest}"
    )


def software_sentence(results: Results) -> str:
    """The versions that the jobs ran with."""
    versions = {name: version for receipt in results.receipts.values() for name, version in receipt.versions.items()}
    libraries = ", ".join(f"{name} {versions[name]}" for name in ("Python", *LIBRARIES) if name in versions)
    return f"The analysis used morphograph {__version__} with seed {results.seed} ({libraries})."
