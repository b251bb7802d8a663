"""The design of a study: who each sample is, and what is compared. Both tracks and every analysis share it."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from morphograph.errors import StrPath
from morphograph.io.files import write_text
from morphograph.study.variables import Variable


class Block(NamedTuple):
    """The samples of one subject in one condition. Tests see their mean, and relabelling moves them together.

    `level` is the group, or the predictor's value; `modifier` is the value of the `interaction` column.
    """

    subject: str
    level: Any
    modifier: Any
    rows: tuple[int, ...]


@dataclass(frozen=True)
class Design:
    """One entry for each sample, in order of name. An unlabelled sample has the group "".

    `compared` holds the groups that the config names, the reference first; if it is empty, every pair is compared.
    `subject_column` is None where each row of the sheet is its own subject, and `subject_guessed` says that the
    column was taken for its name. `copy_of` maps each exact duplicate to the first sample like it.
    """

    samples: tuple[str, ...]
    groups: tuple[str, ...]
    subjects: tuple[str, ...]
    compared: tuple[str, ...] = ()
    predictor: Variable | None = None
    interaction: Variable | None = None
    covariates: tuple[Variable, ...] = ()
    subject_column: str | None = None
    subject_guessed: bool = False
    copy_of: tuple[tuple[str, str], ...] = ()

    def __len__(self) -> int:
        return len(self.samples)

    def take(self, rows: Iterable[int]) -> "Design":
        """The design of these samples. A sample may be taken more than once."""
        rows = list(rows)
        return replace(
            self,
            samples=tuple(self.samples[row] for row in rows),
            groups=tuple(self.groups[row] for row in rows),
            subjects=tuple(self.subjects[row] for row in rows),
            predictor=self.predictor and self.predictor.take(rows),
            interaction=self.interaction and self.interaction.take(rows),
            covariates=tuple(covariate.take(rows) for covariate in self.covariates),
        )

    def of_measured(self, row_of: Mapping[str, str], checksums: Mapping[str, str]) -> "Design":
        """The design of what was measured and kept.

        `row_of` maps each of those samples to its row of the sheet. Samples with one checksum are exact copies.
        """
        position = {sample: row for row, sample in enumerate(self.samples)}
        names = sorted(row_of)
        kept = self.take(position[row_of[name]] for name in names)
        first: dict[str, str] = {}
        originals = [(name, first.setdefault(checksums[name], name)) for name in names if checksums[name]]
        copy_of = tuple((name, original) for name, original in originals if name != original)
        return replace(kept, samples=tuple(names), copy_of=copy_of)

    @cached_property
    def levels(self) -> tuple[Any, ...]:
        """Each sample's group, or its value of the predictor; None where it has none."""
        return self.predictor.values if self.predictor else tuple(group or None for group in self.groups)

    @cached_property
    def contested(self) -> frozenset[str]:
        """Duplicates that carry different labels. At most one can be right, so none is tested."""
        level_of = dict(zip(self.samples, self.levels, strict=True))
        return frozenset(
            sample
            for family in self._families
            if len({level_of[sample] for sample in family} - {None}) > 1
            for sample in family
        )

    @cached_property
    def _families(self) -> list[list[str]]:
        """Each set of samples that are exact copies of each other."""
        families: dict[str, list[str]] = {}
        for copy, original in self.copy_of:
            families.setdefault(original, [original]).append(copy)
        present = set(self.samples)
        return [[sample for sample in family if sample in present] for family in families.values()]

    @cached_property
    def counted(self) -> tuple[int, ...]:
        """The rows without repeats: of exact copies, only the first that has a label."""
        unlabelled = {sample for sample, level in zip(self.samples, self.levels, strict=True) if level is None}
        left_out = set(self.contested)
        for family in self._families:
            left_out.update(sorted(family, key=lambda sample: sample in unlabelled)[1:])
        return tuple(row for row, sample in enumerate(self.samples) if sample not in left_out)

    @cached_property
    def tested(self) -> tuple[int, ...]:
        """The rows that tests and classifiers use: those of `counted` that have a label."""
        return tuple(row for row in self.counted if self.levels[row] is not None)

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        """Of the tested rows, in order of subject and then of condition."""
        members: dict[tuple[str, Any, Any], list[int]] = {}
        for row in self.tested:
            modifier = self.interaction.values[row] if self.interaction else None
            members.setdefault((self.subjects[row], self.levels[row], modifier), []).append(row)
        return tuple(Block(*key, tuple(rows)) for key, rows in sorted(members.items()))

    @cached_property
    def pairs(self) -> tuple[tuple[str, str], ...]:
        """The groups (A, B) whose difference B minus A is estimated."""
        if self.predictor:
            return ()
        if self.compared:
            return tuple((self.compared[0], other) for other in self.compared[1:])
        return tuple(combinations(sorted(set(self.groups) - {""}), 2))

    @property
    def has_contrast(self) -> bool:
        """Whether anything is compared at all."""
        return bool(self.pairs or self.predictor)

    def count_subjects(self, group: str | None = None) -> int:
        """The subjects that the tests see, in one group or in all."""
        return len({self.subjects[row] for row in self.tested if group in (None, self.groups[row])})


def save_design(design: Design, path: StrPath) -> None:
    """Store the design as JSON."""
    write_text(path, json.dumps(asdict(design)))


def load_design(path: StrPath) -> Design:
    """What `save_design` stored."""
    return _restored(json.loads(Path(path).read_bytes()))


def _restored(stored: Any) -> Any:
    if isinstance(stored, list):
        return tuple(map(_restored, stored))
    if isinstance(stored, dict):
        record = Design if "samples" in stored else Variable
        return record(**{key: _restored(value) for key, value in stored.items()})
    return stored
