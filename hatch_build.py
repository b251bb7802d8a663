"""Puts the workflow inside the wheel's package. An editable install uses the checkout's own."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SCRIPTS = [f"scripts/{track}/*.py" for track in ("cohort", "graphs", "sources", "warps")]
WORKFLOW = ("Snakefile", "rules/*", *SCRIPTS, "envs/*", "resources/*", "profiles/*", "config/config.yaml")


class WorkflowHook(BuildHookInterface):
    """The hook that pyproject.toml names."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """List the workflow's files among those to pack."""
        if version != "editable":
            for file in (file for pattern in WORKFLOW for file in Path(self.root).glob(pattern)):
                build_data["force_include"][str(file)] = f"morphograph/workflow/{file.relative_to(self.root)}"
