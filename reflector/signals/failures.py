"""The failed calls of one conversation that an instruction might prevent, and what then worked."""

import re
from dataclasses import dataclass

from reflector.logs.events import Called, Header, Returned, moment
from reflector.logs.files_read import files_read
from reflector.logs.lines import parse
from reflector.signals.commands import runs_script, simple_commands
from reflector.signals.errors import Error, missing_file, shell_error, tool_error
from reflector.signals.excerpts import clip
from reflector.signals.jobs import Jobs
from reflector.signals.model import Failure
from skillmend_core.text import digest

# The agent recovers within so many calls of the same tool, or has moved on.
_RECOVERY_CALLS = 5
_SHARED_WORDS = 0.5
_LONGEST = 400
# A log holds at most so many, so that memory stays bounded.
_MOST = 2000
_WORD = re.compile(r"[\w.-]+")
_NO_FILE = re.compile(r"does not exist|no such file|not found", re.I)


@dataclass
class _Unresolved:
    failure: Failure
    call: Called
    calls_left: int = _RECOVERY_CALLS


class Failures:
    def __init__(self, found: list[Failure], header: Header) -> None:
        self._found, self._header = found, header
        self._unresolved: list[_Unresolved] = []

    def note(self, call: Called, result: Returned, jobs: Jobs) -> None:
        error = None
        if call.action == "shell":
            error = shell_error(call, result, self._header.cwd)
        elif result.failed and call.action in ("read", "other"):
            error = _missing_named_file(call, result, jobs) or tool_error(call, result)
        if error and len(self._found) < _MOST:
            self._add(error, call, result, jobs)
        elif self._unresolved and not result.failed:
            self._resolve(call)

    def _add(self, error: Error, call: Called, result: Returned, jobs: Jobs) -> None:
        failure = Failure(
            id=digest("failure", result.key, result.call),
            signature=digest(error.problem),
            line=result.line,
            time=moment(result.time),
            use=jobs.owner_of_failure(error.command),
            tool=call.tool,
            command=clip(error.command, _LONGEST),
            error=clip(error.line, _LONGEST),
            loaded=jobs.loaded,
            model=self._header.model,
        )
        self._found.append(failure)
        self._unresolved = [*self._unresolved[-_RECOVERY_CALLS:], _Unresolved(failure, call)]

    def _resolve(self, call: Called) -> None:
        for each in self._unresolved:
            # A call that was made before the error came back is no answer to it.
            if call.tool == each.call.tool and call.line > each.failure.line:
                each.calls_left -= 1
                each.failure.worked = clip(_remedy(each, call), _LONGEST)
        self._unresolved = [e for e in self._unresolved if e.calls_left and not e.failure.worked]


def _missing_named_file(call: Called, result: Returned, jobs: Jobs) -> Error | None:
    """A wrong guess at a file's name is ordinary work. A wrong name in a target's text is not."""
    if call.action == "read" and (use := jobs.current) and _NO_FILE.search(result.text[:200]):
        for path in files_read(call):
            end = "/".join(path.split("/")[-2:])
            if end in (use.text or "") or f"`{path.rpartition('/')[2]}`" in (use.text or ""):
                return missing_file(path, f"{call.tool} {path}", "The file does not exist.")
    return None


def _remedy(failed: _Unresolved, call: Called) -> str:
    """How this successful call differs from the failed one, if it does the same work."""
    if call.action != "shell":
        return _changed_arguments(failed.call, call)
    # Most calls share no word with the failed one, and need not be parsed.
    last = failed.failure.command.split()[:2][-1].strip("\"'").rpartition("/")[2]
    for command in simple_commands(call.subject) if last in call.subject else ():
        if _does_the_same(command, failed.failure):
            if command not in simple_commands(failed.call.subject):
                return command
            # The command is the same, so what comes before it made the difference.
            return "" if call.subject == failed.call.subject else call.subject
    return ""


def _does_the_same(command: str, failure: Failure) -> bool:
    """It has the failed command's first two words, and at least half of the others."""
    words, others = failure.command.split(), set(_WORD.findall(command))
    # A program that is missing has to be replaced.
    replaced = "not found" in failure.error and len(words) > 1
    start = _WORD.findall(" ".join(word.rpartition("/")[2] for word in words[replaced:2]))
    rest = _WORD.findall(" ".join(words[2:]))
    shared = sum(word in others for word in rest) >= _SHARED_WORDS * len(rest)
    return others.issuperset(start) and (shared or (not replaced and runs_script(failure.command)))


def _changed_arguments(failed: Called, call: Called) -> str:
    if call.action == "read":
        files = files_read(call)
        name = failed.subject.rpartition("/")[2]
        return next((f"{call.tool} {file}" for file in files if file.endswith(f"/{name}")), "")
    before, after = parse(failed.input), parse(call.input)
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return ""
    dropped = [f"without {name}" for name in before if name not in after]
    changed = [
        f"with {name}={value}"
        for name, value in after.items()
        if before.get(name) != value and len(str(value)) <= 60
    ]
    return f"{call.tool} {', '.join(dropped + changed)}" if dropped or changed else ""
