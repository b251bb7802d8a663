"""Prints the JSON schema of a config, for editors. `make format` keeps resources/config.schema.yaml up to date."""

import json

import yaml

from morphograph.config.fields import schema_of
from morphograph.config.settings import Config

if __name__ == "__main__":
    print(
        "# Written by `make format` from scripts/morphograph/config/settings.py. `kinds` limits a key to those kinds."
    )
    unshared = json.loads(json.dumps(schema_of(Config)))  # or YAML would write aliases
    print(yaml.safe_dump(unshared, sort_keys=False, default_flow_style=None, width=118), end="")
