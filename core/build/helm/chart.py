"""A chart with all its dependencies, put together outside the work tree."""

from __future__ import annotations

import hashlib
import os
import re
from functools import cached_property
from pathlib import Path

from msgspec import Struct, field

from core.build.builders import BuildRequest
from core.build.helm.chart_files import files_below
from core.build.helm.lenient import read_map, read_optional_map
from core.build.helm.program import ask_helm
from core.build.helm.pull import Pulled, Wanted, pull
from core.build.helm.schemas import vet_schemas
from core.build.walk import inside, shown, watch_tree
from core.model.errors import InputError, Problem
from core.model.keys import Json

_PARTS = ("Chart.yaml", "requirements.yaml", "values.yaml", "templates", "crds", "charts")
# `helm template` has no flag for the revision. It renders the deepest template first, and
# all templates share one .Release.
_REVISION_TEMPLATE = f"templates/{'gitops-tui/' * 24}revision.yaml"
_STALE_LOCK = "run `helm dependency update`, and commit the lock"


def is_crd_file(name: str) -> bool:
    """Helm takes it as it is. One in templates/crds/ is a template like any other."""
    return re.match(r"(?:charts/[^/]+/)*crds/", name) is not None


class Chart(Struct, eq=False, dict=True):
    folder: Path
    shown_as: str  # its folder, in origins
    name: str
    pulled: list[Pulled] = field(default_factory=list)  # itself and its dependencies
    added: dict[str, Chart] = field(default_factory=dict)  # what its charts/ folder lacks

    def file(self, name: str) -> str:
        """How a file is shown, given its path in the chart as Helm sees it."""
        top, _, below = name.removeprefix("charts/").partition("/")
        if name.startswith("charts/") and top in self.added:
            return self.added[top].file(below)
        return f"{self.shown_as}/{name}".removeprefix("./")

    @cached_property
    def contents(self) -> dict[str, bytes]:
        """The files that decide the render. Others may share the folder, and differ by clone."""
        found = {name: data for part in _PARTS for name, data in files_below(self.folder, part)}
        text = b"\n".join(found.values())
        for name in sorted(os.listdir(self.folder)) if b".Files" in text else ():
            if name not in _PARTS and re.search(b'"%s["/]' % re.escape(os.fsencode(name)), text):
                found.update(files_below(self.folder, name))
        for top, chart in self.added.items():
            found |= {f"charts/{top}/{name}": data for name, data in chart.contents.items()}
        return found

    def hash(self) -> str:
        hashes = (
            os.fsencode(name) + hashlib.sha256(data).digest()
            for name, data in sorted(self.contents.items())
        )
        return hashlib.sha256(b"".join(hashes)).hexdigest()

    def mentions(self, pattern: str) -> bool:
        search = re.compile(pattern.encode()).search
        return any(search(data) for name, data in self.contents.items() if not is_crd_file(name))

    def staged(self, place: Path, revision: int = 1) -> Path:
        """A folder for helm to read: the chart's own, or links below `place`, without .git."""
        sets_revision = revision != 1 and self.mentions(r"\bRevision\b")
        if not (self.added or sets_revision or os.path.exists(self.folder / ".git")):
            return self.folder
        top = place / self.folder.name
        _link_entries(self.folder, top, keep_open=("charts", "templates"))
        for name, chart in self.added.items():
            (top / "charts" / f"added-{name}").symlink_to(chart.staged(place / f"added-{name}"))
        if sets_revision:
            (file := top / _REVISION_TEMPLATE).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f'{{{{ $_ := set .Release "Revision" {revision} }}}}')
        return top


def pulled_chart(pulled: Pulled) -> Chart:
    name = pulled.wanted.name
    return Chart(pulled.folder, f"{name}-{pulled.version}", name, [pulled])


def local_chart(request: BuildRequest, folder: Path, users: tuple[Path, ...] = ()) -> Chart:
    """`users` are the charts that lead to this one through file:// dependencies."""
    snapshot, files = request.snapshot, request.files

    def read(name: str) -> Json:
        return read_optional_map(files, folder / name, shown(snapshot, folder / name))

    def fault(message: str) -> InputError:
        return InputError([Problem(message, shown(snapshot, folder / "Chart.yaml"))])

    watch_tree(snapshot, folder, files)
    vet_schemas(folder, shown(snapshot, folder), request.trust)
    header = read("Chart.yaml")
    chart = Chart(folder, shown(snapshot, folder), str(header.get("name") or "release"))
    declared = _dependencies(header) or _dependencies(read("requirements.yaml"))
    locked = _dependencies(read("Chart.lock") or read("requirements.lock"))
    vendored = _vendored_names(chart) if declared else set()
    for index, dependency in enumerate(declared):
        asked = _wanted(dependency)
        if asked.name in vendored or not asked.repository:
            continue
        if asked.repository.startswith("file://"):
            target = Path(os.path.realpath(folder / asked.repository.removeprefix("file://")))
            if snapshot.confined and not inside(snapshot, target):
                raise fault(f"the dependency {asked.name} is outside the repository")
            if target in users or not (target / "Chart.yaml").is_file():
                why = "depends on itself" if target in users else "is no chart's folder"
                raise fault(f"the dependency {asked.name}, {asked.repository}, {why}")
            found = local_chart(request, target, (*users, target))
        else:
            wanted = _locked(asked, index, locked) if locked else asked
            if wanted is None:
                raise fault(f"the lock does not match the dependency {asked.name}; {_STALE_LOCK}")
            if request.only_reads or any(each.wanted == wanted for each in chart.pulled):
                continue
            found = pulled_chart(pull(wanted, request.trust))
        if all(found.folder != other.folder for other in chart.added.values()):
            chart.added[str(dependency.get("alias") or asked.name).replace("/", "-")] = found
            chart.pulled += found.pulled
    return chart


def check_versions(chart: Chart, staged: Path) -> None:
    """helm would render a dependency of the wrong version, without its alias and condition."""
    listing = ask_helm(["dependency", "list", "--", str(staged)], f"the chart {chart.name}")
    wrong = [line.split()[0] for line in listing.splitlines() if "wrong version" in line]
    names = [each.name for each in chart.added.values()]
    if wrong := [name for name in wrong if names.count(name) == 1]:
        message = f"the dependency {wrong[0]} has another version than is asked for; {_STALE_LOCK}"
        raise InputError([Problem(message, chart.file("Chart.yaml"))])


def _dependencies(header: Json) -> list[Json]:
    listed = header.get("dependencies")
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


def _wanted(dependency: Json) -> Wanted:
    return Wanted(*(str(dependency.get(name) or "") for name in Wanted._fields))


def _locked(asked: Wanted, index: int, locked: list[Json]) -> Wanted | None:
    """One chart may be there twice, in two versions, so the entry in the same place is first."""
    for entry in map(_wanted, (*locked[index : index + 1], *locked)):
        by_alias = "://" not in asked.repository  # the lock holds its URL
        same_place = by_alias or entry.repository.rstrip("/") == asked.repository.rstrip("/")
        if entry.name == asked.name and same_place:
            return entry
    return None


def _vendored_names(chart: Chart) -> set[str]:
    headers = (
        read_map(data, chart.file(name))
        for name, data in files_below(chart.folder, "charts")
        if re.fullmatch(r"charts/[^/_.][^/]*/Chart\.yaml", name)
    )
    return {str(header.get("name")) for header in headers}


def _link_entries(source: Path, target: Path, keep_open: tuple[str, ...] = ()) -> None:
    target.mkdir(parents=True)
    for name in os.listdir(source) if source.is_dir() else ():
        if name not in keep_open and name != ".git":
            (target / name).symlink_to(os.path.abspath(source / name))
    for name in keep_open:
        _link_entries(source / name, target / name)
