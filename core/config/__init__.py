"""The config file: reading, defaults and validation.

The declarations of its keys load on first use, since most runs have no config.
"""

from core.model.config import Config
from core.model.keys import Json


def parse_config(text: str, file: str) -> Config:
    from core.config import reading

    return reading.parse_config(text, file)


def describe(config: Config) -> Json:
    from core.config import describing

    return describing.describe(config)
