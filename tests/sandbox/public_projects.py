"""Plans public repositories on one sandbox: make rehearsals CHECKOUTS=FOLDER [ARGS="-k charts"].

FOLDER holds clones, named OWNER+REPOSITORY. There is no network, so a remote base does not build.
"""

import json
import os
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

from core.config.values import Selection
from core.model.errors import GitopsError
from core.operations.discover import discover_projects
from core.operations.sandbox import Rehearsal
from tests.helm.public_charts import CHARTS, copy_with_dependencies
from tests.support.site import Site

pytestmark = pytest.mark.timeout(3600)


def planned(kube, folder):
    """As by `plan --sandbox`, but that nodes and storage classes count. CRDs are left behind."""

    def namespaces():
        return {each["metadata"]["name"] for each in kube.list("v1", "Namespace")}

    before, site = namespaces(), Site(SimpleNamespace(path=folder), "default", kube)
    site.flags = ["--name", "rehearsed"]
    try:
        list(Rehearsal(Selection(str(folder))).set_up(kube.sandbox))
        answer = json.loads(site.run("plan", "-o", "json").out)
        return answer if "error" in answer else answer["projects"][0]
    except GitopsError as error:
        return {"error": str(error)}
    finally:
        for name in namespaces() - before:  # at once, without the wait for its controller
            kube.sandbox.request("DELETE", path := f"/api/v1/namespaces/{name}")
            kube.sandbox.request("PUT", f"{path}/finalize", {"metadata": {"name": name}})


def outcome(name, plan):
    if "error" in plan:
        print(f"{name}: {plan['error'][:200]}")
        return "not built"
    stuck = [t for t in plan["tasks"] if t["action"] in ("blocked", "unknown")]
    for why in (*plan["obstacles"], *(f"{t['kind']} {t['name']}: {t['reason']}" for t in stuck)):
        print(f"{name}: {why[:200]}")
    return "blocked" if stuck or plan["obstacles"] else "planned"


def findings(kube, folders):
    tally, found = Counter(), []
    for name, folder in folders:
        plan = planned(kube, folder)
        tally[outcome(name, plan)] += 1
        highlights = plan.get("highlights", ())
        found += [f"{name}: {each['text']}" for each in highlights if each["topic"] == "will_fail"]
    print(dict(tally), *found, sep="\n")
    assert tally["planned"]
    return found


def test_nothing_will_fail_in_the_corpus(kube, corpus):
    names = (corpus / "buildable.txt").read_text().split()
    found = findings(kube, [(name, corpus / name) for name in names])
    # Each of these bases is one part of Argo CD. Alone, it does lack what the others bring.
    assert [each for each in found if not each.startswith("argo-cd/manifests/base/")] == []


def test_nothing_will_fail_in_public_charts(kube, tmp_path):
    checkouts = Path(os.environ["CHECKOUTS"])
    charts = [f"{f}/{n}" for f in CHARTS if (checkouts / f).exists() for n in CHARTS[f].split()]
    for chart in charts:
        copy_with_dependencies(checkouts / chart, tmp_path / chart, checkouts)
    assert findings(kube, [(chart, tmp_path / chart) for chart in charts]) == []


def test_a_catalogue_plans(kube):
    top = Path(os.environ["CHECKOUTS"], "redhat-cop+gitops-catalog")
    found = discover_projects(Selection(str(top)))[:: int(os.environ.get("EVERY", "1"))]
    tally = Counter(outcome(e.label, planned(kube, top / e.project.found.path)) for e in found)
    print(dict(tally))
    assert tally["planned"] > 0.84 * len(found)
