"""Which jobs must run, judged by the results folder's own record and never by dates or by `.snakemake/`."""

from collections.abc import Mapping
from pathlib import Path

from morphograph.plan.fingerprints import Fingerprints
from morphograph.plan.folder import ResultsFolder
from morphograph.plan.jobs import Job
from morphograph.plan.steps import STEPS, is_internal
from morphograph.plan.steps.step import WORK


class Currency:
    """The verdicts are those at the first asking, so they hold for a whole run."""

    def __init__(self, folders: Mapping[Path, ResultsFolder], fingerprints: Fingerprints) -> None:
        self.folders, self.fingerprints = folders, fingerprints
        self._verdicts: dict[Job, bool] = {}

    def must_run(self, job: Job) -> bool:
        """Whether the job's files, or any that it reads, are anything but whole and current."""
        if job not in self._verdicts:
            follows = any(self.must_run(read.job) for read in job.reads)
            self._verdicts[job] = follows or self._differs(job) or self._is_damaged(job)
        return self._verdicts[job]

    def _differs(self, job: Job) -> bool:
        """Whether what the job made, if anything, came from other settings, inputs or code."""
        receipt = self.folders[job.folder].receipts.get(job.name)
        if receipt is None or receipt.fingerprint != self.fingerprints.of(job):
            return True
        # A sample that it passed over may be back among the kept ones.
        return bool(receipt.gate and job.gate and receipt.gate != self.fingerprints.of(job.gate.job))

    def _is_damaged(self, job: Job) -> bool:
        """Unfinished, or with a result that is gone or edited. Intermediates may go: they are made again if needed."""
        folder = self.folders[job.folder]
        receipt = folder.receipts[job.name]
        if not receipt.finished:
            return True
        for name, stamp in receipt.files.items():
            path = job.folder / name
            if not is_internal(name) and not path.exists():
                return True
            if name.startswith(WORK) and stamp and path.is_file() and path.stat().st_size != stamp.size:
                return True
        # A downloaded file is an input, which its user is free to correct.
        return not STEPS[job.step].reuses and bool(folder.edited_files(job.name))
