"""The pushes in a shell command, for a clone without git's own hook. Nothing is run."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath

from skillmend_core.allowed_tools.shell import parts
from skillmend_core.errors import SkillmendError

MAX_CHARACTERS, MAX_SHELLS = 200_000, 10
_SHELLS = {"sh", "bash", "zsh", "dash", "eval"}
_GIT_VALUES = {"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"}
_PUSH_VALUES = {"-o", "--push-option", "--repo", "--receive-pack", "--exec"}
_SUBTREE_VALUES = {"-P", "--prefix", "-b", "--branch", "-m", "--message", "--annotate", "--onto"}
_SENDS_NOTHING = re.compile(r"--delete|--dry-run|--help|-[uqvf]*[dnh][uqvf]*")
_MANY = {"--all": "--branches", "--branches": "--branches", "--mirror": "--all", "--tags": "--tags"}
# Any other command could make a commit, or move a branch, before the push.
_HARMLESS = {"cd", "pushd", "echo", "printf", "pwd", "ls", "cat", "head", "tail", "true", "set"}
_HARMLESS |= {"export", "sleep", "grep", "test", "["}
_HARMLESS_IN_GIT = {"status", "log", "diff", "show", "add", "remote", "rev-parse", "push", "fetch"}
_REDIRECTION = re.compile(r"[\d&]?[<>]+")
# `git branch` can also move a branch.
_ONLY_READS = re.compile(r"git branch --show-current|cd \"?\$\(git rev-parse --show-toplevel\)\"?")
_CURRENT_BRANCH = re.compile(
    r"(\$\(|`)git (branch --show-current|rev-parse --abbrev-ref HEAD|symbolic-ref --short HEAD)[)`]"
)


@dataclass(frozen=True)
class Push:
    folder: Path
    remote: str
    # Refs, or the options of `git rev-parse` that stand for many.
    sources: list[str]


def pushes_in(command: str, folder: Path) -> Iterator[Push]:
    settled = True
    for words in _commands(_ONLY_READS.sub("true", _CURRENT_BRANCH.sub("HEAD", command))):
        program, verb = PurePath(words[0]).name, ""
        if program in ("cd", "pushd"):
            folder /= _with_home(words[-1] if words[1:] else "~")
        elif program == "git":
            place, (verb, *args) = _after_options(words[1:], folder)
            if (read := _VERBS.get(verb)) and (push := read(args, place)):
                if not settled:
                    raise SkillmendError(
                        "An earlier part of this command may change what is pushed. "
                        "Run that part, then `skillmend review`, then the push on its own. "
                        "With git's own hook, which `skillmend init` installs, there is no need."
                    )
                yield push
        settled &= program in _HARMLESS or verb in _HARMLESS_IN_GIT


def _with_home(path: str) -> str:
    """A shell leaves an unknown `~name` as it is, where `Path.expanduser` raises."""
    return os.path.expanduser(path)  # noqa: PTH111


def _commands(script: str, shells: int = 0) -> Iterator[list[str]]:
    found = parts(script)
    if "\0" in script or shells > MAX_SHELLS or sum(len(p.text) for p in found) > MAX_CHARACTERS:
        raise SkillmendError(
            f"The command has a NUL, over {MAX_CHARACTERS:,} characters or over {MAX_SHELLS} "
            "nested shells, so it was not read. Shorten it, and run any push on its own."
        )
    for part in found:
        words = _without_wrappers([_unquoted(word) for word in _without_redirections(part.words)])
        if words and PurePath(words[0]).name in _SHELLS:
            # A script's name counts as a command that is not known to be harmless.
            inner = " ".join(word for word in words[1:] if not word.startswith("-"))
            if not inner and "<<" in script:
                inner = script[script.index("<<") :].partition("\n")[2]
            yield from _commands(inner, shells + 1)
        elif words:
            yield words


def _without_redirections(words: tuple[str, ...]) -> Iterator[str]:
    for before, word in zip(("", *words), words, strict=False):
        if not (_REDIRECTION.match(word) or _REDIRECTION.fullmatch(before)):
            yield word


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word


def _without_wrappers(words: list[str]) -> list[str]:
    """Any program that is not known to be harmless may run its arguments, as `env` does."""
    while words and re.match(r"\w+=", words[0]):
        words = words[1:]
    if words and PurePath(words[0]).name not in _HARMLESS:
        starts = (i for i, word in enumerate(words) if PurePath(word).name in {"git", *_SHELLS})
        return words[next(starts, 0) :]
    return words


def _after_options(words: list[str], folder: Path) -> tuple[Path, list[str]]:
    while words[1:] and words[0].startswith("-"):
        option, _, value = words[0].partition("=")
        takes_next = option in _GIT_VALUES and not value
        if option in ("-C", "--git-dir"):
            folder /= _with_home(value or words[1])
            folder = folder.parent if folder.name == ".git" else folder
        words = words[1 + takes_next :]
    return folder, words or [""]


def _push(args: list[str], folder: Path) -> Push | None:
    args = _without_values(args, _PUSH_VALUES)
    if any(map(_SENDS_NOTHING.fullmatch, args)):
        return None
    remote, *refspecs = [arg for arg in args if not arg.startswith("-")] or ["origin"]
    sources = [_source(refspec) for refspec in refspecs if refspec != "tag"]
    sources += [_MANY[arg] for arg in args if arg in _MANY]
    return Push(folder, remote, list(filter(None, sources or ["HEAD"])))


def _subtree(args: list[str], folder: Path) -> Push | None:
    """The commits that it sends are yet to be made, so the one that they are cut from must pass."""
    match [arg for arg in _without_values(args, _SUBTREE_VALUES) if not arg.startswith("-")]:
        case ["push", remote, refspec]:
            source = _source(refspec) if ":" in refspec else ""
            return Push(folder, remote, [source or "HEAD"])
    return None


_VERBS = {"push": _push, "subtree": _subtree}


def _without_values(args: list[str], options: set[str]) -> list[str]:
    return [arg for before, arg in zip(["", *args], args, strict=False) if before not in options]


def _source(refspec: str) -> str:
    """Empty for `:name`, which deletes. A lone colon pushes every branch that the remote has."""
    refspec = refspec.removeprefix("+")
    source = refspec.partition(":")[0]
    return "--branches" if refspec == ":" else f"--glob={source}" if "*" in source else source
