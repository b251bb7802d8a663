"""The `morphograph` command. Snakemake does the running."""

import argparse
import sys
from pathlib import Path

from morphograph import InputError, __version__
from morphograph.io.files import WORKFLOW

_PASSED_ON = (
    "--verbose shows Snakemake's own output. Other flags go to Snakemake, such as -n, --cores 4, --sdm conda or "
    "--profile slurm."
)


def main() -> None:
    """Run the command line, and exit with its status."""
    parser = _parser()
    options, flags = parser.parse_known_args()
    if flags and options.command not in ("demo", "run"):
        parser.error(f"unrecognised arguments: {' '.join(flags)}")
    try:
        if options.command == "init":
            from morphograph.cli.scaffold import Options, scaffold

            print(scaffold(options.folder, Options(*(getattr(options, name) for name in Options._fields))))
            return
        if options.command == "example":
            from morphograph.demo.examples import write_example

            print(write_example(options.study, options.folder or Path(options.study)))
            return
        from morphograph.cli.run import run_workflow

        config = WORKFLOW / "config" / "config.yaml" if options.command == "demo" else options.config
        if not config.is_file():
            sys.exit(f"There is no config file {config}. `morphograph init FOLDER` writes one.")
        sys.exit(run_workflow(config, flags))
    except InputError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        sys.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="morphograph", description="Morphometry of cohorts, from files to a report.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("demo", help="analyse synthetic cohorts into results/demo", epilog=_PASSED_ON)
    commands.add_parser("run", help="run the workflow on a config", epilog=_PASSED_ON).add_argument("config", type=Path)
    example = commands.add_parser("example", help="write the synthetic files of a tutorial, to try `init` and `run` on")
    example.add_argument("study", choices=["cells", "vessels", "streets", "brains"])
    example.add_argument("folder", type=Path, nargs="?", help="a new folder; by default named like the study")
    init = commands.add_parser("init", help="write a sample sheet and a config for a folder of files")
    init.add_argument("folder", type=Path)
    init.add_argument("--kind", choices=["swc", "mask", "network", "warp"], help="if the folder holds several kinds")
    init.add_argument("--labels", help="for warps: a label volume in the template's space")
    init.add_argument("--label-table", help="for warps: its table, unless it has FreeSurfer numbering")
    init.add_argument("--groups", nargs="+", metavar="GROUP", help="the groups to compare, the reference first")
    init.add_argument("--space", help="for BIDS derivatives: the template whose transforms are used")
    return parser
