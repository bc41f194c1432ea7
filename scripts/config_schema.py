"""Writes docs/config.schema.json from the declarations in core.config.fields.py."""

import json
from pathlib import Path

from core.config.describing import json_schema

target = Path(__file__).resolve().parents[1] / "docs" / "config.schema.json"
target.write_text(json.dumps(json_schema(), indent=2) + "\n")
