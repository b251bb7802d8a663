"""Reproduces docs/performance.md: python benchmarks/run.py [name ...]. Needs MORPHOGRAPH_DATA and GNU time."""

import os
import sys
from importlib import import_module
from pathlib import Path

BENCHMARKS = {
    "bench_graphs": ["features", "neurons", "readers", "city", "reduction", "reduction_methods", "grid", "gromov"],
    "bench_masks": ["masks", "dozen", "joining", "layers"],
    "bench_brain": ["degrees", "subject", "maps", "tests", "tfce"],
    "bench_workflow": ["demo", "astrocytes", "scaling", "brains", "small", "interfaces"],
    "bench_studies": ["studies"],
}

if __name__ == "__main__":
    os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"], "1") | {
        "TQDM_DISABLE": "1"
    }
    sys.path.insert(1, str(Path(__file__).parents[1] / "tests"))  # the plain references
    for module, names in BENCHMARKS.items():
        for name in names:
            if name in sys.argv[1:] or len(sys.argv) == 1:
                getattr(import_module(module), name)()
