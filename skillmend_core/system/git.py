"""The git program. A call that fails raises; "no" and "missing" come only from a clear answer."""

import os
import re
import shutil
import subprocess
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from io import BytesIO
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from skillmend_core.errors import SkillmendError, UsageError
from skillmend_core.system import home

TIMEOUT_SECONDS, ASK_ORIGIN_SECONDS = 600, 15
LOCAL, ORIGIN = "refs/heads/", "refs/remotes/origin/"

# The user's hooks, signing prompts and line-ending habits have no place in an unattended run.
_CONFIG = (
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", "core.quotePath=false"),
    *("-c", "commit.gpgSign=false"),
    *("-c", "log.showSignature=false"),
    *("-c", "submodule.recurse=false"),
    *("-c", "gc.auto=0"),
    *("-c", "maintenance.auto=false"),
    # A Git LFS file whose content is out of reach is checked out as its pointer.
    *("-c", "lfs.skipDownloadErrors=true"),
)
# A temporary worktree holds each file as it is stored, whatever the user's checkout leaves out.
_WORKTREE_CONFIG = (
    *("-c", "core.autocrlf=false"),
    *("-c", "core.sparseCheckout=false"),
    *("-c", "core.fsmonitor=false"),
)
_ENVIRONMENT = {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
# Git sets these for its hooks, and they would point every call at the user's own index.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
_TEMPORARY, _IN_USE = "skillmend-tree-", "in-use.lock"
_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_BROKEN_REF = re.compile(r"ignoring broken ref (\S+)")
_DAMAGE = re.compile(rb"^(?:fatal|error): (?!.*dereferences to)|ignoring broken ref", re.M)
_NO_REPOSITORY = re.compile(rb"not a git repository \(or any|must be run in a work tree")
_USUAL_DEFAULTS, _OTHER_DEFAULTS = {"main", "master", "trunk"}, {"develop", "development", "stable"}

Done = subprocess.CompletedProcess[bytes]


@dataclass(frozen=True)
class Git:
    """One working tree."""

    root: Path
    _options: tuple[str, ...] = field(default=(), compare=False, repr=False)
    _env: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    # By commit hash and path.
    _files: dict[tuple[str, str], bytes | None] = field(
        default_factory=dict, compare=False, repr=False
    )

    @classmethod
    def find(cls, path: Path) -> "Git | None":
        """The working tree that holds the folder, if any."""
        if not path.is_dir():
            return None
        done = cls(path).call("rev-parse", "--show-toplevel")
        if done.returncode and _NO_REPOSITORY.search(done.stderr):
            return None
        return cls(Path(_output(done)))

    @classmethod
    def open(cls, path: Path) -> "Git":
        if git := cls.find(path):
            return git
        remedy = "Run this where your skills are, or pass --repo."
        # Only for a folder of skills, so that nobody is told to commit their whole home.
        if any(path.glob("*/SKILL.md")):
            remedy = home.how_to_start_repository(path.resolve())
        raise UsageError(f"{path.resolve()} is not in a git repository. {remedy}")

    def call(
        self,
        *args: str,
        stdin: str = "",
        env: Mapping[str, str] | None = None,
        seconds: float = TIMEOUT_SECONDS,
    ) -> Done:
        """For a caller that reads the exit code. A git that did not run to its end raises."""
        inherited = {k: v for k, v in os.environ.items() if k not in _HOOK_VARIABLES}
        try:
            done = subprocess.run(
                ["git", *_CONFIG, *self._options, *args],
                cwd=self.root,
                input=stdin.encode(errors="surrogateescape"),
                capture_output=True,
                env={**inherited, **_ENVIRONMENT, **self._env, **(env or {})},
                timeout=seconds,
            )
        except OSError as error:
            remedy = "Install it and put it on PATH" if error.filename == "git" else "Run again"
            raise SkillmendError(f"Could not start git ({error}). {remedy}.") from error
        except subprocess.TimeoutExpired as error:
            raise SkillmendError(f"git {_verb(args)} timed out. Check the network.") from error
        if done.returncode < 0:
            raise SkillmendError(
                f"git {_verb(args)} was killed by signal {-done.returncode}. "
                "Check the machine's free memory, then run again."
            )
        return done

    def run(self, *args: str, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
        """The output, less its last line end. A failure raises."""
        return _output(self.call(*args, stdin=stdin, env=env))

    def query(self, *args: str) -> str | None:
        """The output, or None where git answers "no": exit code 1, and no error message."""
        done = self.call(*args)
        return None if done.returncode == 1 and not _DAMAGE.search(done.stderr) else _output(done)

    def applies_cleanly(self, *args: str, env: Mapping[str, str] | None = None) -> bool:
        """Run a merge, revert or cherry-pick. False only if it left files in conflict."""
        done = self.call(*args, env=env)
        if done.returncode and not self.run("ls-files", "--unmerged"):
            raise _failure(done)
        return not done.returncode

    def tips(self, *refs: str) -> dict[str, str]:
        """The commit of each ref that exists, by full name, in the order given."""
        # Asking for the type makes git fail on a ref whose commit is lost.
        done = self.call("for-each-ref", "--format=%(refname) %(objectname) %(objecttype)", *refs)
        if broken := [ref for ref in _broken_refs(done) if ref in refs]:
            raise SkillmendError(
                f"The ref {broken[0]} is damaged. Its last commit is at the end of "
                f".git/logs/{broken[0]}: write that commit's hash into .git/{broken[0]}."
            )
        found = dict(row.split(" ")[:2] for row in _output(done).split("\n") if row)
        return {ref: found[ref] for ref in refs if ref in found}

    def commit_of(self, name: str) -> str | None:
        """None if the name is no commit. For a branch, `tips` also notices a lost commit."""
        return self.query("rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}")

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self.query("merge-base", "--is-ancestor", commit, of) is not None

    def changed_files(self, *revisions: str) -> list[str]:
        names = self.run("diff", "--name-only", "--no-renames", "-z", *revisions, "--")
        return names.split("\0")[:-1]

    def files_at(self, commit: str, paths: Collection[str]) -> dict[str, bytes]:
        """The content of those paths that are files in the commit."""
        # A name may mean another commit next time.
        known = self._files if _HASH.fullmatch(commit) else {}
        if new := [path for path in paths if (commit, path) not in known]:
            rows = self.run("ls-tree", "-z", "--full-tree", commit, "--", *literal(new))
            ids = {path: id_ for id_, path in re.findall(r"\d+ blob (\w+)\t([^\0]+)", rows)}
            blobs = self.blobs(ids.values())
            known |= {(commit, path): blobs.get(ids.get(path, "")) for path in new}
        return {path: data for path in paths if (data := known[commit, path]) is not None}

    def blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        """Many objects' content, from one process."""
        if not (found := dict.fromkeys(ids, b"")):
            return {}
        done = self.call("cat-file", "--batch", stdin="\n".join(found))
        if done.returncode:
            raise _failure(done)
        stream = BytesIO(done.stdout)
        for name in found:
            if not (size := stream.readline().rpartition(b" ")[2].strip()).isdigit():
                raise SkillmendError(f"Git does not have the object {name}. Run `git fetch`.")
            found[name] = stream.read(int(size))
            stream.read(1)
        return found

    def origin_url(self) -> str | None:
        done = self.call("remote", "get-url", "origin")
        return None if b"No such remote" in done.stderr else _output(done)

    def hook_file(self, name: str) -> Path:
        """Where the user's own git looks for the hook."""
        # The last value is ours.
        chosen = self.run("config", "--path", "--get-all", "core.hooksPath").split("\n")[:-1]
        return (self.root / chosen[-1] if chosen else self.state_folder.parent / "hooks") / name

    @cached_property
    def state_folder(self) -> Path:
        """Where skillmend keeps this repository's files, out of sight of `git status`."""
        common = self.run("rev-parse", "--path-format=absolute", "--git-common-dir")
        return Path(common) / "skillmend"

    @cached_property
    def default_branch(self) -> str:
        """The user's choice, origin's, or the only likely one. Never "what is checked out"."""
        if self.evident_default_branch:
            return self.evident_default_branch
        if self.origin_url() and (head := self._default_branch_of_origin()):
            return head
        if len(names := self._branches.keys() - {"HEAD"}) == 1:
            return names.pop()
        raise _unknown_default("This repository does not say which branch is its default.")

    @cached_property
    def evident_default_branch(self) -> str | None:
        """None if origin or the user would have to be asked."""
        if chosen := self.query("config", "skillmend.defaultBranch"):
            return chosen
        # Git does not list an origin/HEAD whose branch has been renamed.
        if head := self._branches.get("HEAD"):
            return head.removeprefix(ORIGIN)
        if not self._branches:
            return self.query("symbolic-ref", "-q", "--short", "HEAD") or "main"
        likely = self._branches.keys() & (_USUAL_DEFAULTS | _OTHER_DEFAULTS)
        if len(likely) != 1 or not likely <= _USUAL_DEFAULTS:
            return None
        first = self._first_branches() if len(self._branches) > 1 else set()
        return likely.pop() if likely <= first or not first else None

    def _first_branches(self) -> set[str]:
        """Those on which the clone or its history began, as far as the reflogs remember."""
        began = ("--grep-reflog=^commit (initial)", "--grep-reflog=^clone: ", "--basic-regexp")
        # A damaged branch is reported when it is read.
        log = self.run("log", "-g", "--ignore-missing", "--format=%gd", *began, "--branches", "--")
        names = {entry.partition("@{")[0].removeprefix(LOCAL) for entry in log.split()}
        return (names & self._branches.keys()) - {"gh-pages"}

    @cached_property
    def _branches(self) -> dict[str, str]:
        """People's branches, here or on origin, each with the ref that it points to, if any."""
        done = self.call("for-each-ref", "--format=%(refname) %(symref)", LOCAL, ORIGIN)
        rows = [f"{ref} " for ref in _broken_refs(done)] + _output(done).split("\n")
        named = (row.removeprefix(LOCAL).removeprefix(ORIGIN).split(" ") for row in rows if row)
        return {name: to for name, to in named if "skillmend" not in name.split("/")[:-1]}

    def _default_branch_of_origin(self) -> str | None:
        ask = ("ls-remote", "--symref", "origin", "HEAD")
        if (done := self.call(*ask, seconds=ASK_ORIGIN_SECONDS)).returncode:
            raise _unknown_default("Could not ask origin which branch is its default.")
        found = re.match(rf"ref: {LOCAL}(\S+)", _output(done))
        return found[1] if found else None

    def default_tips(self) -> list[str]:
        """The default branch's commit in this clone, then on origin as last fetched."""
        return [*self.tips(LOCAL + self.default_branch, ORIGIN + self.default_branch).values()]

    def default_tip(self) -> str | None:
        """Origin's if there is one, since what was committed here but not pushed is still new."""
        return next(reversed(self.default_tips()), None)

    @contextmanager
    def worktree(self, commit: str, only: Collection[str] | None = None) -> Iterator["Git"]:
        """A temporary checkout of the commit, or of `only` some of its folders and files.

        It is laid out as gitrepository-layout(5) describes, wholly in the temporary folder.
        `git worktree` would take three more processes, and leave entries in the user's repository.
        """
        if not _HASH.fullmatch(commit):
            commit = self.run("rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}")
        with _temporary_folder() as folder:
            tree = replace(self, root=folder / "tree", _options=_WORKTREE_CONFIG)
            # A repository that keeps its refs in reftables looks for HEAD in that folder.
            (folder / "git/reftable").mkdir(parents=True)
            (folder / "git/HEAD").write_text(f"{commit}\n")
            (folder / "git/commondir").write_bytes(bytes(self.state_folder.parent) + b"\n")
            tree.root.mkdir()
            (tree.root / ".git").write_bytes(b"gitdir: %s\n" % bytes(folder / "git"))
            if only is None or "." in only:
                tree.run("reset", "-q", "--hard", commit)
            else:
                tree._check_out(commit, only)
            yield tree

    @contextmanager
    def with_temporary_objects(self) -> Iterator["Git"]:
        """The same working tree, but the objects that it makes are dropped afterwards.

        Nothing lasting may refer to them: do not fetch or move a ref through it.
        """
        with _temporary_folder() as folder:
            (objects := folder / "git/objects/info").mkdir(parents=True)
            (objects / "alternates").write_bytes(
                bytes(self.state_folder.parent / "objects") + b"\n"
            )
            options = ("-c", "core.looseCompression=0", "-c", f"lfs.storage={folder / 'git/lfs'}")
            yield replace(
                self, _options=options, _env={"GIT_OBJECT_DIRECTORY": str(objects.parent)}
            )

    def _check_out(self, commit: str, paths: Collection[str]) -> None:
        self.run("read-tree", commit)
        wanted, files = set(paths), self.run("ls-files", "-z").split("\0")
        names = (
            f for f in files if not wanted.isdisjoint(accumulate(f.split("/"), "{}/{}".format))
        )
        self.run("checkout-index", "-z", "--stdin", stdin="\0".join(names))

    def reset(self, commit: str) -> None:
        """Make a temporary worktree equal to the commit."""
        self.run("reset", "-q", "--hard", commit)
        self.run("clean", "-qffd")

    def stage_changes(self, even_if_ignored: Sequence[str] = ()) -> None:
        """In a whole temporary worktree, stage what was written since the checkout, and no more.

        `git add` would also convert files that were committed before a `text` or LFS attribute.
        """
        listing = self.run("ls-files", "-z", "--modified", "--stage", "--eol")
        modified = re.findall(r"(\d+) (\w+) \d\ti/(\S*) +w/(\S*) [^\t]*\t([^\0]+)", listing)
        present = [path for path in even_if_ignored if (self.root / path).exists()]
        self.run("add", "-A")
        if present:
            self.run("add", "--force", "--", *literal(present))
        restored = []
        for mode, blob, stored_ends, ends, path in modified:
            if self._is_as_checked_out(blob, path):
                restored.append(f"{mode} {blob}\t{path}\0")
            elif {stored_ends, ends} <= {"crlf", "mixed"}:
                unconverted = self.run("hash-object", "-w", "--no-filters", "--", path)
                restored.append(f"{mode} {unconverted}\t{path}\0")
        if restored:
            self.run("update-index", "-z", "--index-info", stdin="".join(restored))

    def _is_as_checked_out(self, blob: str, path: str) -> bool:
        if (file := self.root / path).is_symlink() or not file.is_file():
            return False
        if (done := self.call("cat-file", "--filters", f"--path={path}", blob)).returncode:
            raise _failure(done)
        return done.stdout == file.read_bytes()


@cache
def repository_of(folder: Path) -> Git | None:
    """Found without starting git, since a pre-commit hook may name thousands of files."""
    if (folder / ".git").exists():
        return Git(folder)
    return None if folder == folder.parent else repository_of(folder.parent)


def identity(**parts: str) -> dict[str, str]:
    """The variables that give a commit's author and its committer this NAME, EMAIL or DATE."""
    return {f"GIT_{role}_{k}": v for role in ("AUTHOR", "COMMITTER") for k, v in parts.items()}


def literal(paths: Iterable[str]) -> list[str]:
    """Paths as arguments, so that git reads no `*` or `[` in them as a pattern."""
    return [f":(literal){path}" for path in paths]


@contextmanager
def _temporary_folder() -> Iterator[Path]:
    # Most commands that read settings check nothing out, and this import is slow.
    from filelock import FileLock

    # A run that was killed could not remove its own. `git` is made only after the lock is taken.
    for old in Path(gettempdir()).glob(f"{_TEMPORARY}*/git"):
        with suppress(OSError), FileLock(old.with_name(_IN_USE), blocking=False):
            shutil.rmtree(old.parent)
    with (
        TemporaryDirectory(prefix=_TEMPORARY, ignore_cleanup_errors=True) as name,
        FileLock(f"{name}/{_IN_USE}"),
    ):
        yield Path(name).resolve()


def _unknown_default(cause: str) -> UsageError:
    return UsageError(f"{cause} Name it once with `git config skillmend.defaultBranch NAME`.")


def _broken_refs(done: Done) -> list[str]:
    return _BROKEN_REF.findall(done.stderr.decode(errors="surrogateescape"))


def _verb(args: Sequence[str]) -> str:
    return next((arg for arg in args if not arg.startswith("-") and "=" not in arg), "")


def _failure(done: Done) -> SkillmendError:
    cause = done.stderr.decode(errors="replace").strip() or f"exit code {done.returncode}"
    return SkillmendError(f"git {_verb(done.args[1:])} failed: {cause}")


def _output(done: Done) -> str:
    if done.returncode:
        raise _failure(done)
    return done.stdout.decode(errors="surrogateescape").removesuffix("\n")
