"""The config file: reading, defaults and validation."""

from core.config.describing import describe
from core.config.reading import parse_config

__all__ = ["describe", "parse_config"]
