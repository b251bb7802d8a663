"""Subject-to-template registration with ANTs. Uses the standard library alone, as its environment has nothing else."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from morphograph.errors import InputError, log


def register(image: str, template: str, warp: str, affine: str, seed: int) -> None:
    """Centre-of-mass start, affine, then SyN, all on mutual information. One thread, so that it repeats exactly."""
    with TemporaryDirectory() as scratch:
        # ANTs splits its arguments at commas and brackets, so it never sees the user's file names.
        links = {f"{role}{_ending(path)}": path for role, path in (("fixed", template), ("moving", image))}
        for link, path in links.items():
            Path(scratch, link).symlink_to(Path(path).absolute())
        pair = ",".join(links)
        command = (
            f"antsRegistration -d 3 --float 1 -v 1 --random-seed {seed} -o out_ -w [0.005,0.995] -r [{pair},1] "
            f"-t Affine[0.1] -m MI[{pair},1,32,Regular,0.5] -c [200x100x30,1e-6,10] -f 4x2x1 -s 2x1x0vox "
            f"-t SyN[0.2,3,0] -m MI[{pair},1,32] -c [80x50x15,1e-6,10] -f 4x2x1 -s 2x1x0vox"
        )
        environment = os.environ | {"ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS": "1"}
        run = subprocess.run(
            command.split(), cwd=scratch, env=environment, capture_output=True, text=True, errors="replace", check=False
        )
        log.info("%s\n%s%s", command, run.stdout, run.stderr)
        if run.returncode < 0 or "Failed to allocate memory" in run.stdout + run.stderr:
            raise MemoryError(f"ANTs ended with code {run.returncode}")
        if run.returncode or not Path(scratch, "out_1Warp.nii.gz").exists():
            raise InputError(
                f"could not be registered to {template}. Check that both are 3D brain images; ANTs' output is in the "
                "log.",
                image,
            )
        shutil.move(Path(scratch, "out_0GenericAffine.mat"), affine)
        shutil.move(Path(scratch, "out_1Warp.nii.gz"), warp)


def _ending(path: str) -> str:
    return ".nii.gz" if path.lower().endswith(".gz") else Path(path).suffix.lower()
