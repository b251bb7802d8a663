"""What the name of a registration's file says about its direction."""

import os
import re
from pathlib import Path

from morphograph.errors import InputError, StrPath

# BIDS names of spaces that belong to one person, in lower case.
SUBJECT_SPACES = frozenset({"t1w", "t2w", "anat", "acpc", "native", "individual", "orig", "fsnative", "scanner"})
_ENTITY = re.compile(r"(?:^|_)([a-z]+)-([A-Za-z0-9+]+)")
_INVERSE_NAMES = (
    r"inverse[-_.]?(warp|composite|xfm|transform|field|nii|h5|hdf5)",  # 1InverseWarp, InverseComposite, s_inverse.h5
    r"(?<![a-z])inv[-_]?(warp|composite)",
    r"(warp|composite|xfm)[-_]?inv(erse|erted)?(?![a-z0-9])",
    # antsCorticalThickness writes TemplateToSubject0Warp.
    r"(template|atlas|standard|mni(152)?)([-_]?to[-_]?|2)(subj|native|anat|highres|t1)",
    r"_target-t1w_warp",  # fMRIPrep before it took up `from-` and `to-`
)
_INVERSE = re.compile("|".join(_INVERSE_NAMES), re.IGNORECASE)


def entities(name: str) -> dict[str, str]:
    """The `key-value` pairs of a BIDS file name, such as `sub` and `from`."""
    return dict(_ENTITY.findall(name))


def is_inverse(path: StrPath) -> bool:
    """Whether the file's name, or that of the file it links to, says template-to-subject. Folders have no say."""
    return any(map(_names_an_inverse, {Path(path).name, Path(os.path.realpath(path)).name}))


def _names_an_inverse(name: str) -> bool:
    spaces = entities(name.lower())
    from_a_template = "from" in spaces and spaces["from"] not in SUBJECT_SPACES
    return (from_a_template and spaces.get("to") in SUBJECT_SPACES) or bool(_INVERSE.search(name))


def inverse_problem(path: StrPath) -> str:
    """What to say of a file that is named as an inverse warp, or as a map made from one; else empty."""
    if not is_inverse(path):
        return ""
    link = f"links to {Path(os.path.realpath(path)).name}, which " if os.path.islink(path) else ""
    return (
        f"{link}is named as an inverse (template-to-subject) transform, in which growth would read as shrinkage. "
        "Give the subject-to-template one: `1Warp.nii.gz`, `Composite.h5` or `from-T1w_to-<template>`."
    )


def refuse_inverse(path: StrPath) -> None:
    """Raise the `inverse_problem`, if there is one."""
    if problem := inverse_problem(path):
        raise InputError(problem, path)
