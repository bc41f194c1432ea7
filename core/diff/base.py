"""`diff --base`: every project, against what another commit makes of it."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from core.config.values import Config, Ref, Selection
from core.diff.declared import paths_named_by
from core.diff.inputs import Trees
from core.diff.presence import paired, without_false_absences
from core.diff.project import Pair, Side, compare_all
from core.diff.renames import RenamedFolders
from core.diff.settings import changed_rules, changed_settings
from core.diff.sides import Checkouts, Load, Version, versions_of
from core.diff.values import Diff, ProjectDiff
from core.model.errors import Ambiguous, GitopsError, NoSuchFolder, NoSuchProject, SourceError
from core.model.structs import replace
from core.plan.values import Change
from core.projects.loading import trusting_only
from core.projects.places import source_place
from core.projects.values import DeclaredSource
from core.source import commits, git
from core.source.checkout import Checkout
from core.source.local import LocalRepository

FORK_POINT = "..."
_HIDDEN = "it cannot be built, so the files that changed may be of a project that it declares"


def diff_with_base(selection: Selection, base: str, load: Load) -> Diff:
    """A `base` that ends in three dots means where the branch left it, as in Git."""
    if not (name := base.removesuffix(FORK_POINT)):
        raise GitopsError("--base needs a branch, tag or commit")
    selection = replace(selection, keeps_refs=True, confined=not selection.allow_exec)
    missing = None
    try:
        config = load(selection)
    except NoSuchProject as error:  # the branch may have removed it
        whole = Selection(selection.source, selection.config, ref=selection.ref, keeps_refs=True)
        whole = replace(whole, confined=selection.confined)
        config, missing = replace(load(whole), projects=()), error
    sides = _Sides(selection, config, name, at_fork_point=name != base)
    base_selection, base_config = sides.load_base(load)
    new, old = versions_of(selection, config), versions_of(base_selection, base_config)
    if missing and not old:
        raise missing
    pairs = paired(old, new, sides.continues)
    results = compare_all([sides.work(label, *pairs[label]) for label in pairs])
    is_ambiguous = any(isinstance(result.error, Ambiguous) for result in results)
    if is_ambiguous and config.file is None and not (selection.expand or selection.project):
        found = diff_with_base(replace(selection, expand=True), base, load)
        notice = "SOURCE holds several projects, so they are compared as with --expand"
        return replace(found, notices=(notice, *found.notices))
    failed = (missing or sides).in_doubt or any(result.error for result in results)
    rules = (*sides.changes, *changed_rules(base_config, config))
    diff = Diff(tuple(without_false_absences(results, pairs, failed)), sides.notices, rules)
    hiding = {
        now.label
        for _, now in pairs.values()
        if now and now.project.found and now.project.found.hides_projects
    }
    if diff.differs or not hiding or not sides.have_other_files():
        return diff
    projects = (replace(p, unknown=(_HIDDEN,)) if p.name in hiding else p for p in diff.projects)
    return replace(diff, projects=tuple(projects))


class _Sides:
    def __init__(
        self, selection: Selection, config: Config, base: str, *, at_fork_point: bool
    ) -> None:
        self._selection, self._config = selection, config
        self._checkouts = Checkouts()
        self._home = source_place(selection, config.home)
        self._head = Ref(selection.ref) if selection.ref else None
        self._trees = cache(Trees)
        self.in_doubt = False
        self.notices: tuple[str, ...] = ()
        self.changes: tuple[Change, ...] = ()
        self._base = self._checkout_of(base, at_fork_point)
        self._base_ref = Ref(self._base.revision.commit or base)
        self._renamed = self._renamed_folders()

    def _checkout_of(self, name: str, at_fork_point: bool) -> Checkout:
        home, checkouts = self._home, self._checkouts
        base = checkouts.checkout(home, Ref(name))
        if self._head is None and home.folder:
            head = checkouts.revision_on_disk(home.repository).commit
        else:
            head = checkouts.checkout(home, self._head).revision.commit
        tip = base.revision.commit
        fork = tip if head == tip else commits.fork_point(base.repository.folder, tip, head)
        if at_fork_point and fork is None:
            raise SourceError(
                f"no commit is known to be shared with {name}; fetch more history, if the "
                f"clone is shallow, or compare with its tip: --base {name}"
            )
        if at_fork_point and fork and fork != tip:
            return checkouts.checkout(home, Ref(fork))
        if fork and fork != tip:
            self.notices = (
                f"{name} has commits that this revision lacks, and they show as undone; "
                f"compare with {name}{FORK_POINT} to see this branch's changes alone",
            )
        return base

    def _renamed_folders(self) -> RenamedFolders:
        repository, base = self._base.repository.folder, self._base_ref.name
        if self._head is None and self._home.folder:
            return RenamedFolders(repository, base, None, (self._base.root, repository))
        head = self._checkouts.checkout(self._home, self._head)
        return RenamedFolders(repository, base, head.revision.commit, (self._base.root, head.root))

    def have_other_files(self) -> bool:
        """Whether any file differs that is no Markdown page."""
        repository, uncommitted = self._base.repository, tuple[str, ...]()
        if self._head is None and isinstance(repository, LocalRepository):
            status = repository.status()
            head, uncommitted = status.revision.commit, status.changed
        else:
            head = self._checkouts.checkout(self._home, self._head).revision.commit
        options = ("-r", "-z", "--name-only", self._base_ref.name, head or self._base_ref.name)
        committed = git.run(repository.folder, "diff-tree", *options).split("\0")
        return any(name and not name.endswith(".md") for name in (*committed, *uncommitted))

    def continues(self, was: Version, now: Version) -> bool:
        if was.label != now.label and was.label in now.project.formerly:
            return True
        if was.project.declared_source or now.project.declared_source:
            return False
        with suppress(SourceError):  # the project reports it by itself
            return self._renamed.former(now.place.path) == was.place.path
        return False

    def load_base(self, load: Load) -> tuple[Selection, Config]:
        """A config or values file that the user named is read from the base too, if it has it."""
        selection, config = self._selection, self._config
        values = (name for given in selection.values_files for name in given.split(","))
        selection = replace(
            selection, ref=self._base_ref.name, values_files=tuple(map(self._in_base, values))
        )
        if config.named_by_user and config.home:
            file = self._in_base(str(config.file))
            selection = replace(selection, source=str(config.home), config=file)
            if file != str(config.file):
                selection = trusting_only(config, selection)
            is_in_git = Path(file).resolve().is_relative_to(self._base.repository.folder)
            if is_in_git and commits.blame(
                self._base.repository.folder, "HEAD", os.path.realpath(file)
            ):
                self.changes = (Change("config", None, file),)  # the base lacks it
        if self._home.folder and (former := self._renamed.former(self._home.path)):
            selection = replace(selection, source=str(self._base.repository.folder / former))
        try:
            return selection, load(selection)
        except NoSuchFolder:
            return selection, Config(())
        except NoSuchProject as error:
            self.in_doubt = error.in_doubt
            return selection, replace(config, projects=())
        except GitopsError as error:
            raise GitopsError(f"in the base, {self._base.revision}: {error}") from None

    def _in_base(self, name: str) -> str:
        repository, file = self._home.repository, Path(os.path.realpath(name))
        if isinstance(repository, LocalRepository) and file.is_relative_to(repository.folder):
            twin = self._base.root / file.relative_to(repository.folder)
            if os.path.isfile(twin) and twin.resolve().is_relative_to(self._base.root):
                return str(twin)
        return name

    def work(self, label: str, old: Version | None, new: Version | None) -> Pair | ProjectDiff:
        """The result itself, where nothing needs to be built."""
        base, was, now = str(self._base.revision), None, None
        if old and new and (problem := self._lasting_problem(old, new)):
            self.notices += (f"{label} is not compared: {problem}",)
            return ProjectDiff(label, base=base, built=False)
        try:
            now = Side(new, new.snapshot(self._checkouts)) if new else None
        except GitopsError as error:
            return ProjectDiff(label, base=base, error=error)
        try:
            with suppress(NoSuchFolder):
                was = Side(old, old.snapshot(self._checkouts)) if old else None
        except GitopsError as error:
            return ProjectDiff(label, base=base, error=error, error_in_base=True)
        if was is None and now is None:
            return ProjectDiff(label, base=base, built=False)
        if was and was.snapshot.root != self._base.root:
            base = str(was.snapshot.revision)
        pair = Pair(was, now, base)
        if was and now:
            pair = replace(pair, settings=changed_settings(was.version, now.version))
            if self.continues(was.version, now.version):
                same_name = was.version.label == now.version.label
                pair = replace(pair, formerly=was.snapshot.path if same_name else was.version.label)
        return pair.unbuilt() if was and now and self._same_inputs(was, now) else pair

    def _lasting_problem(self, old: Version, new: Version) -> str | None:
        """A declaration that is not supported must not fail each diff that leaves it alone."""
        was, now = old.project.found, new.project.found
        declared_source = new.project.declared_source
        if not (was and was.problem and now and declared_source):
            return None
        if declared_source != old.project.declared_source:
            return None
        if self._head is None and self._home.folder:
            root = self._base.repository.folder
        else:
            root = self._checkouts.checkout(self._home, self._head).root
        inputs = paths_named_by(new.project, declared_source)
        if type(declared_source) is DeclaredSource:  # the declaration could not even be read
            inputs.add(declared_source.file)
        with suppress(OSError, ValueError, GitopsError):
            if self._trees(self._base.root, root).same_from(inputs):
                return now.problem
        return None

    def _same_inputs(self, old: Side, new: Side) -> bool:
        was, now = (
            replace(side.version.project, ref=None, name=None, found=None, depends_on=())
            for side in (old, new)
        )
        if was != now or old.snapshot.path != new.snapshot.path:
            return False
        if old.snapshot.root == new.snapshot.root:
            return True
        trees = self._trees(old.snapshot.root, new.snapshot.root)
        return trees.same_inputs(now, old.snapshot, new.snapshot)
