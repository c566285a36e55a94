"""A target's own commands, run as written with no agent. Code checks that they are its own."""

import re
from collections.abc import Sequence
from itertools import accumulate
from shlex import quote
from typing import Literal

from pydantic import BaseModel, Field

from gates.verify_diff.task import Fixture
from skillmend_core.errors import SkillmendError
from skillmend_core.markup.markdown import Code
from skillmend_core.models import Question
from skillmend_core.models.asker import Asker
from skillmend_core.sandbox import CommandResult
from skillmend_core.sandbox.agent import Step
from skillmend_core.targets.excerpt import choose_excerpt
from skillmend_core.targets.target import Target
from skillmend_core.templates import render
from skillmend_core.text import digest

_PLACEHOLDER = re.compile(r"<[^<>\n]+>|\{\{?[^{}\n]+\}\}?|\$\{?\w+\}?|\[[\w -]+\]|[A-Z][A-Z\d_.]+")
_UNFILLED = re.compile(r"<[a-z][\w -]*\w>", re.I)
_PLAIN_VALUE = re.compile(r"(?!-)[\w./@:=+,\[\] -]*")
_OWN_FILES = re.compile(r"\$\{?CLAUDE_(?:SKILL_DIR|PLUGIN_ROOT)")
# In lines. A command that is further from the others than `_SAME_STEP` belongs to another step.
_LINES_AROUND, _SAME_STEP = 3, 20
_EXCERPT_SIZE = 12_000


class Placeholder(BaseModel, frozen=True):
    name: str = Field(description="As the commands spell it, such as `<branch>`.")
    value: str = Field(description="A plain name, path or number. No option and no shell syntax.")


class Replay(Fixture, frozen=True):
    situation: str = Field(description="One sentence: the state of the project.")
    file: str = Field(description="The file that gives the commands.")
    commands: list[str] = Field(
        description="Each is a whole code span, or whole lines of a code block, letter for letter, "
        "in the order of the text."
    )
    placeholders: list[Placeholder]
    shell: Literal["bash", "zsh"] = Field(
        default="bash", description="zsh only if the report is about zsh."
    )
    good: str = Field(description="Bash that does the same job rightly.")

    @property
    def criteria(self) -> list[str]:
        return [check.outcome for check in self.checks]

    def fault(self, target: Target) -> str:
        """Why this would not be the target's commands as they are written, or nothing."""
        if not _locate(target, self.file, self.commands):
            return "Its commands are not whole commands of that file, in the order of the text."
        for each in self.placeholders:
            if not (_PLACEHOLDER.fullmatch(each.name) and _PLAIN_VALUE.fullmatch(each.value)):
                return f"{each.name} is not a placeholder with a plain value."
        if unfilled := _UNFILLED.search("\n".join(self.filled(self.commands))):
            return f"{unfilled[0]} has no value."
        return ""

    def filled(self, commands: Sequence[str]) -> list[str]:
        for each in self.placeholders:
            commands = [command.replace(each.name, each.value) for command in commands]
        return list(commands)


class Commands(BaseModel, frozen=True):
    file: str
    commands: list[str] = Field(description="Empty if the text no longer gives commands for this.")


class KnownCommands(Commands, frozen=True):
    # Those of `commands` that the model left out, although the passage still has them.
    put_back: list[str] = []


class KnownReplay(BaseModel, frozen=True):
    """A replay, with its commands in each wording of their passage that has been seen."""

    replay: Replay
    wordings: dict[str, KnownCommands] = Field(min_length=1)

    @classmethod
    def of(cls, replay: Replay, target: Target) -> "KnownReplay":
        found = KnownCommands(file=replay.file, commands=replay.commands)
        return cls(replay=replay, wordings={_passage(target, found): found})

    @property
    def situation(self) -> str:
        return self.replay.situation

    @property
    def criteria(self) -> list[str]:
        return self.replay.criteria

    def knowing(self, target: Target, found: KnownCommands) -> "KnownReplay":
        wordings = self.wordings | {_passage(target, found): found}
        return KnownReplay(replay=self.replay, wordings=wordings)

    def commands_in(self, target: Target, asker: Asker) -> KnownCommands:
        """Where the passage has changed, a model quotes the commands, and code checks them."""
        for passage, known in self.wordings.items():
            if passage == _passage(target, known):
                return known
        last = list(self.wordings.values())[-1]
        shown = choose_excerpt(target, "\n".join([last.file, *last.commands]), _EXCERPT_SIZE).show()
        for is_retry in (False, True):
            text = render(__package__, "quote", replay=self.replay, last=last, is_retry=is_retry)
            found = asker.ask(Question("quote", shown, text), Commands)
            if not found.commands:
                is_there = _locate(target, last.file, last.commands)
                return last if is_there else KnownCommands(file=found.file, commands=[])
            if _locate(target, found.file, found.commands):
                return _with_omitted(target, found, last)
        raise SkillmendError(
            f"The model could not quote the commands in {target.path} as they are written. "
            "Choose a stronger model with --model."
        )


def is_changed(old: Commands, new: Commands, before: Target, after: Target) -> bool:
    """Whether an edit added, removed or moved one of these commands, or they can read its files."""
    lines = set(_lines("\n".join(old.commands + new.commands)))

    def given(target: Target) -> list[str]:
        files = (file for file in (old.file, new.file) if file in target.texts)
        return [code.text for file in files for code in _code(target, file) if code.text in lines]

    return given(before) != given(after) or any(map(_OWN_FILES.search, lines))


def as_script(commands: Sequence[str], shell: str) -> str:
    """One shell for them all, as in a terminal. After each, it prints a mark with the exit code."""
    script = "\n".join(
        f"eval {quote(command)}; printf '\\036{number} %s\\036' $?"
        for number, command in enumerate(commands)
    )
    return script if shell == "bash" else f"exec {shell} -f -c {quote(script)}"


def as_steps(commands: Sequence[str], result: CommandResult) -> list[Step]:
    """From the output of `as_script`. A command that ends the shell is the last."""
    *marked, rest = re.split(r"\x1e(\d+) (\d+)\x1e", result.output)
    ended = {int(marked[at + 1]): (marked[at], marked[at + 2]) for at in range(0, len(marked), 3)}
    ended[max(ended, default=-1) + 1] = rest, str(result.code)
    return [
        Step(kind="tool", text=commands[number], output=output, failed=code != "0")
        for number, (output, code) in ended.items()
        if number < len(commands)
    ]


def _with_omitted(target: Target, found: Commands, last: Commands) -> KnownCommands:
    """Put back each earlier command that the passage still gives, so that none is hidden."""
    places, code = _locate(target, found.file, found.commands), _code(target, found.file)
    starts = accumulate((len(_lines(command)) for command in found.commands), initial=0)
    ordered = {places[at]: c for at, c in zip(starts, found.commands, strict=False) if _lines(c)}
    omitted = set(_lines("\n".join(last.commands))) - {code[at].text for at in places}
    first, final = code[places[0]].line - _SAME_STEP, code[places[-1]].line + _SAME_STEP
    for command in (c for c in last.commands if omitted.issuperset(_lines(c))):
        for match in _matches(code, [command]):
            if first <= code[match[0]].line <= final:
                ordered[match[0]] = command
    commands = [ordered[at] for at in sorted(ordered)]
    put_back = [command for command in commands if command not in found.commands]
    return KnownCommands(file=found.file, commands=commands, put_back=put_back)


def _passage(target: Target, found: Commands) -> str:
    """A hash of the lines that hold the commands, and a few on each side."""
    if not (places := _locate(target, found.file, found.commands)):
        return ""
    code, lines = _code(target, found.file), target.texts[found.file].split("\n")
    start = max(code[places[0]].line - 1 - _LINES_AROUND, 0)
    return digest(*lines[start : code[places[-1]].line + _LINES_AROUND])


def _locate(target: Target, file: str, commands: Sequence[str]) -> list[int]:
    """Where in `_code` the commands' lines are closest together. Empty if one is not there."""
    matches = _matches(_code(target, file), commands) if file in target.texts else []
    return min(matches, key=lambda places: places[-1] - places[0], default=[])


def _matches(code: Sequence[Code], commands: Sequence[str]) -> list[list[int]]:
    wanted, matches = _lines("\n".join(commands)), []
    for start in (at for at, each in enumerate(code) if [each.text] == wanted[:1]):
        rest = iter(range(start, len(code)))
        places = [next((at for at in rest if code[at].text == line), -1) for line in wanted]
        matches += [places] * (-1 not in places)
    return matches


def _code(target: Target, file: str) -> list[Code]:
    """Each code span, and each line of a code block, in the order of the text."""
    return [
        Code(line, each.line + offset)
        for block in target.document(file).blocks
        for each in (*block.spans, *filter(None, [block.fence]))
        for offset, written in enumerate(each.text.split("\n"))
        for line in _lines(written)
    ]


def _lines(text: str) -> list[str]:
    """Without indentation, or the prompt sign that some texts put before a command."""
    return [line.strip().removeprefix("$ ") for line in text.split("\n") if line.strip()]
