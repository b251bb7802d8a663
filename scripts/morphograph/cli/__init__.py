"""The `morphograph` command. Snakemake does the running."""

import argparse
import os
import sys
from pathlib import Path

from morphograph import InputError, __version__
from morphograph.io.files import WORKFLOW

_CHOOSES_CORES = ("--cores", "-c", "--jobs", "-j", "--profile", "--executor")


def main() -> None:
    parser = argparse.ArgumentParser(prog="morphograph", description="Morphometry of cohorts, from files to a report.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    passes = "Other flags go to Snakemake, such as -n, --cores 4, --sdm conda or --profile slurm."
    commands.add_parser("demo", help="analyse synthetic cohorts into results/demo", epilog=passes)
    commands.add_parser("run", help="run the workflow on a config", epilog=passes).add_argument("config", type=Path)
    init = commands.add_parser("init", help="write a sample sheet and a config for a folder of files")
    init.add_argument("folder", type=Path)
    init.add_argument("--kind", choices=["swc", "mask", "network", "warp"], help="if the folder holds several kinds")
    init.add_argument("--labels", help="for warps: a label volume in the template's space")
    init.add_argument("--label-table", help="for warps: its table, unless it has FreeSurfer numbering")
    init.add_argument("--groups", nargs=2, metavar=("REFERENCE", "OTHER"), help="for warps: the groups to compare")
    options, flags = parser.parse_known_args()
    if options.command != "init":
        config = WORKFLOW / "config" / "config.yaml" if options.command == "demo" else options.config
        if not config.is_file():
            sys.exit(f"There is no config file {config}. `morphograph init FOLDER` writes one.")
        _snakemake(config, flags)
    if flags:
        parser.error(f"unrecognised arguments: {' '.join(flags)}")
    from morphograph.cli.scaffold import scaffold

    try:
        print(scaffold(options.folder, options.kind, options.labels, options.label_table, options.groups))
    except InputError as error:
        sys.exit(str(error))


def _snakemake(config: Path, flags: list[str]) -> None:
    for index, flag in enumerate(flags[:-1]):
        if (
            flag == "--profile"
            and flags[index + 1] in ("slurm", "profiles/slurm")
            and not Path(flags[index + 1]).exists()
        ):
            flags[index + 1] = str(WORKFLOW / "profiles" / "slurm")
    cores = [] if any(flag.startswith(_CHOOSES_CORES) for flag in flags) else ["--cores", "all"]
    # --configfile takes any number of values, so an option must follow it.
    own = [*cores, "--configfile", str(config.absolute()), "--snakefile", str(WORKFLOW / "Snakefile")]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *own, *flags])
