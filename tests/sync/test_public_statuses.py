"""Kinds without a rule, against the samples of Argo CD's own health checks.

CHECKOUTS names a folder that holds a clone of Argo CD, as argoproj+argo-cd.
"""

import os
from pathlib import Path

import pytest
import yaml

from core.health.bundled import bundled_rule
from core.health.rules import health_of
from core.health.values import HealthState

SAMPLES = Path(os.environ.get("CHECKOUTS", os.devnull), "argoproj+argo-cd/resource_customizations")


def load(file):
    return next(yaml.load_all(file.read_text(), yaml.CSafeLoader))


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="CHECKOUTS has no clone of Argo CD")
def test_few_read_as_healthy_where_argo_cd_says_otherwise():
    wrong, count = [], 0
    for listing in SAMPLES.rglob("health_test.yaml"):
        for case in (each for each in load(listing)["tests"] if "inputPath" in each):
            live = {"metadata": {}} | load(listing.parent / case["inputPath"])
            if not bundled_rule(live):
                count += 1
                is_healthy = health_of(live).state is HealthState.HEALTHY
                if is_healthy and case["healthStatus"]["status"] != "Healthy":
                    wrong.append(f"{listing.parent.name}/{case['inputPath']}")
    print(f"{len(wrong)} of {count} are falsely healthy")
    assert count > 500 and len(wrong) < 0.05 * count, wrong
