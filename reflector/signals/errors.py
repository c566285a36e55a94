"""Which line of a call's output tells of a failure that an instruction could prevent?

Failing tests, compiler errors and conflicts are the work itself, and the client's own errors are
not the project's. What is left is a call that was made in the wrong way or the wrong place.
"""

import re
from typing import NamedTuple

from reflector.logs.events import Called, Returned
from reflector.signals.commands import program_of, simple_commands

# Errors come at the start of the output or at its end.
_EDGE = 1500
_RAW_EDGE = 500
_LONGEST_LINE = 300
_SHELL = r"(?:\(eval\)|\S*\b(?:ba|z|da)?sh)(?::(?: ?(?:line |eval:|-c: line )?\d+:)*) "
# Each pattern's `subject` has to be in the command: output can quote somebody else's error.
_SHELL_ERRORS = {
    "not found": rf"{_SHELL}(?:command not found: (?P<subject>\S+)"
    r"|(?P<other>[^\s:]+): (?:command )?not found)",
    "unquoted": rf"{_SHELL}(?:no matches found|bad pattern): (?P<subject>.+)",
    "read-only": rf"{_SHELL}read-only variable: (?P<subject>\w+)",
    "no file": rf"(?:{_SHELL}|\(eval\):)(?:cd:\d*:? )?(?:no such file or directory: (?P<subject>.+)"
    r"|(?P<other>[^:]+): No such file or directory)",
    "option": r"(?i:.{0,40}\b(?:unknown|unrecognized|invalid|illegal|unexpected|no such)"
    r" (?:shorthand )?(?:flag|option|arguments?|json field|command))"
    r"(?::| --)? ['\"`‘]?(?P<subject>[\w-]+)",
}
_SHELL_ERROR = {kind: re.compile(pattern) for kind, pattern in _SHELL_ERRORS.items()}
# One of these is in each error above. A pattern that starts with fixed text is found much faster.
_SHELL_SIGN = re.compile(
    rb": (?:command not f|not f|no matches f|[Nn]o such f|bad pat|read-only v)"
)
_OPTION_SIGNS = (b"nknown ", b"nrecognized ", b" option")
# The tool could not start its work. That holds even when the work was to run tests.
_WRONG_SETUP = (
    *("cannot find main module", "go.mod file not found", "does not contain main module"),
    *("missing script", "script not found", "no rule to make target", "no such task", "no task "),
    *("could not find `cargo.toml", "could not find a mix.project", "no `pyproject.toml`"),
    *("could not read package.json", "couldn't find a package.json", "err_pnpm_no_"),
    *("no configuration file provided", "no makefile found", '" could not be found'),
    *("no module named", "externally-managed-environment", "failed to spawn", "can't open file"),
    *("not a git repository", "are ignored by one of", "are not trusted"),
    *("cannot connect to the docker", "environment variable not found", "unbound variable"),
)
_TESTS_RAN = re.compile(r"FAIL|\d (?:failed|passed)")
_CHECKS = re.compile(
    r"\b(?:\w*tests?|spec|jest|e2e|\w*lint\w*|\w*check|build|compile|vet|tsc|mypy|pyright|ruff"
    r"|clippy|credo|dialyzer|biome|knip|prettier|fmt|format|ci|verify|precommit|xcodebuild)\b"
)
_WORK_IN_PROGRESS = re.compile(
    r"^\S+\.\w+[:(]\d+[:,]\d+|\bFAIL|\b\d+ (?:failed|failing|fail|failures?|errors?)\b|CONFLICT"
    r"|AssertionError|^panic:|could not apply|^Traceback|^\s+at .*:\d+:\d+|husky - .* failed",
    re.M,
)
_ERROR = re.compile(
    r"\b(?:error|fatal|failed|cannot|can't|couldn't|could not|unable|usage:|not found|no such"
    r"|denied|invalid|unknown|not (?:a |an )?(?:supported|allowed|permitted|set|valid|installed)"
    r"|missing|required?s?|must|refus\w+|does not exist|already (?:exists|used|checked)"
    r"|unexpected|unsupported|bad )|\berr\b|\werror\b"
)
_NOT_PREVENTABLE = re.compile(
    # The client's own errors, and its sandbox.
    r"<tool_use_error>|operation not permitted|sandbox|exceeds maximum|InputValidationError"
    r"|write_stdin"
    # Passing conditions.
    r"|timed? ?out|rate limit|could not resolve host|error connecting|connection (?:re|closed)"
    r"|HTTP 5\d\d|index\.lock|interrupted|aborted|cancell?ed"
    # Answers to a question about the state of things, and summaries that name no cause.
    r"|no upstream configured|HTTP 404|failed to push some refs|would be overwritten"
    r"|unstaged changes|task failed|ELIFECYCLE|exit(?:ed with)? (?:code|status)",
    re.I,
)
# These look for something, so not finding it is an answer.
_PROBES = frozenset({"ls", "which", "type", "command", "test", "[", "stat", "find", "grep", "rg"})
_READERS = frozenset({"cat", "head", "tail", "sed", "wc", "nl"})
# Errors of git that do not name the subcommand.
_SUBCOMMANDS = {"ignored by": "add", "pathspec": "add", "pre-commit": "commit"}
_BROWSER = re.compile(r"browser|playwright|puppeteer|chrome")
_COLOURS = re.compile(r"\x1b\[[\d;]*\w")
_PATH = re.compile(r"[^\s'\"`(]*/[^\s'\"`):,]*")
_MISSING = re.compile(r"no such file| not found$|does not exist|did not match any", re.I)
_FILE = re.compile(r"[\w.@~-]*[/.][\w./@~\[\]-]*\w")
_VARYING = re.compile(r"\b(?:[\da-f]{7,}[\da-f-]*|\d+)\b")


class Error(NamedTuple):
    # What stays the same each time that this problem occurs.
    problem: str
    command: str
    line: str


def shell_error(call: Called, result: Returned, cwd: str) -> Error | None:
    """A pipe or a later command can hide a failure from the client, so any output is searched."""
    if not (result.failed or _has_sign(_raw_edges(result))):
        return None
    text, script = _edges(result.text).removeprefix("Output: "), call.subject
    if len(cwd) > 1:
        text, script = text.replace(f"{cwd}/", ""), script.replace(f"{cwd}/", "")
    if text.startswith("<tool_use_error>"):
        return None
    data = text.encode(errors="replace")
    for line in filter(_has_sign, data.split(b"\n")) if _has_sign(data) else ():
        if error := _match_known_error(line.decode(), script):
            return error
    return _other_error(text, script) if result.failed else None


def tool_error(call: Called, result: Returned) -> Error | None:
    """A failed call to an MCP server. The errors of the client's own tools are left out."""
    is_mcp = call.tool.startswith("mcp") or "__" in call.tool
    # What fails in a browser is the page that is being worked on.
    if not is_mcp or _BROWSER.search(call.tool):
        return None
    line = next((one for one in _edges(result.text).split("\n") if len(one.split()) > 2), "")
    if not line or _NOT_PREVENTABLE.search(line):
        return None
    return Error(f"{call.tool} {_general(line)}", call.tool, line)


def missing_file(path: str, command: str, line: str) -> Error:
    """Worktrees and clones differ in all but the end of a path."""
    return Error(f"no file {'/'.join(path.rstrip('/').split('/')[-2:])}", command, line)


def _raw_edges(result: Returned) -> bytes:
    """Undecoded, since nearly all output holds no error."""
    output = result.output
    if isinstance(output, str):
        return f"{output[:_RAW_EDGE]}{output[_RAW_EDGE:][-_RAW_EDGE:]}".encode(errors="replace")
    if len(output) <= 2 * _RAW_EDGE:
        return bytes(output)
    data = memoryview(output)
    return b"".join((data[:_RAW_EDGE], data[-_RAW_EDGE:]))


def _has_sign(data: bytes) -> bool:
    return bool(_SHELL_SIGN.search(data)) or any(map(data.__contains__, _OPTION_SIGNS))


def _edges(text: str) -> str:
    if len(text) > 2 * _EDGE:
        # Whole lines only: half of a secret would no longer be recognised and masked.
        head, tail = text[:_EDGE].rpartition("\n")[0], text[-_EDGE:].partition("\n")[2]
        text = f"{head}\n{tail}"
    return _COLOURS.sub("", text).replace("\r", "")


def _line_at(text: str, position: int) -> str:
    """With the next line too, if this one ends in a colon."""
    line, _, rest = text[text.rfind("\n", 0, position) + 1 :].partition("\n")
    following = rest.partition("\n")[0].strip() if line.endswith(":") else ""
    return f"{line.strip()}\n{following}".strip()


def _match_known_error(line: str, script: str) -> Error | None:
    for kind, pattern in _SHELL_ERROR.items():
        if found := pattern.match(line):
            subject = found["subject"] or found["other"]
            return _known_error(kind, subject.strip(), line.strip(), simple_commands(script))
    return None


def _known_error(kind: str, subject: str, line: str, commands: list[str]) -> Error | None:
    command = subject and _with_word(subject, commands)
    if not command:
        return None
    if kind == "no file":
        return missing_file(subject, command, line)
    if kind == "unquoted":
        # Quotes mend all options, and all paths with brackets. A pattern for files that are not
        # there is the same problem only where it looks in the same place.
        place = subject.lstrip("./").partition("/")[0] if subject[0] != "/" else subject
        subject = "option" if subject[0] == "-" else place if "*" in subject else "path"
    elif kind == "option":
        subject = f"{program_of(command)} {subject}"
    elif kind == "not found" and command.split()[1:] in (["--version"], ["-v"], ["-V"]):
        return None
    return Error(f"{kind} {subject}", command, line)


def _with_word(word: str, commands: list[str]) -> str:
    whole = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)|\s-\w*{re.escape(word)}")
    return next((command for command in commands if whole.search(command.partition("<<")[0])), "")


def _other_error(text: str, script: str) -> Error | None:
    # The dotted capital is the one letter that grows in lower case, which would shift positions.
    lower = text.replace("İ", "I").lower()
    start = next((lower.index(sign) for sign in _WRONG_SETUP if sign in lower), None)
    is_setup = start is not None and not _TESTS_RAN.search(text)
    if start is None or not is_setup:
        # Such an error ends the output. Further up is what earlier commands printed.
        found = _ERROR.search(lower, sum(len(one) + 1 for one in text.rstrip().split("\n")[:-12]))
        if not found or _WORK_IN_PROGRESS.search(text):
            return None
        start = found.start()
    line = _line_at(text, start)
    first, commands = line.partition("\n")[0], simple_commands(script)
    if not commands or _NOT_PREVENTABLE.search(first) or len(first) > _LONGEST_LINE:
        return None
    if not is_setup and (any(map(_is_check, commands)) or len(first.split()) < 3):
        return None
    return _generalised(_culprit(first, commands), line)


def _generalised(command: str, line: str) -> Error | None:
    first, program = line.partition("\n")[0], program_of(command)
    if _MISSING.search(first):
        if program in _PROBES:
            return None
        # Two different files that are missing are two problems.
        if paths := _FILE.findall(first.partition(": ")[2]):
            return missing_file(paths[-1], command, line)
    elif program == "git":
        # The branch that it names is another each time.
        first = re.sub(r"'([^']+)'", lambda name: "''" if name[1] in command else name[0], first)
    return Error(_general(first), command, line)


def _is_check(command: str) -> bool:
    """Whether it builds, tests or lints, so that to fail is a part of its work."""
    program = program_of(command)
    if program in ("git", "gh", "echo", "cd") or program in _PROBES | _READERS:
        return False
    return bool(_CHECKS.search(" ".join(word.rpartition("/")[2] for word in command.split()[:5])))


def _culprit(line: str, commands: list[str]) -> str:
    """The command whose program the error names, or else that shares the most words with it."""
    words = set(re.findall(r"[\w.-]{2,}", line))
    words.update(word for sign, word in _SUBCOMMANDS.items() if sign in line.lower())

    def likeness(command: str) -> tuple[bool, int]:
        named = line.startswith(f"{program_of(command)}:")
        return named, len(words.intersection(re.findall(r"[\w.-]+", " ".join(command.split()[:3]))))

    return max(commands, key=likeness)


def _general(line: str) -> str:
    """Without the paths, numbers and hashes that differ from one session to the next."""
    return _VARYING.sub("0", _PATH.sub("/", line))
