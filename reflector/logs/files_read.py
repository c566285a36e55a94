"""Which Markdown files a tool call prints, and which of them are installed skills."""

import re
import sys
from collections.abc import Iterable, Iterator

from reflector.logs.events import Called, Header, Loaded, Returned, Use, loaded

_TOOLS = ("Read", "ReadFile", "read_file", "read", "view")
_READER = re.compile(r"\s*\(?(?:cat|sed\s+-n|nl|head|bat|type|Get-Content|gc)\s", re.I)
_FILE = re.compile(r"""(["'])([^"']+\.md)\1|(?<!\S)([^\s"']+\.md)(?!\S)""")
# A pattern that starts with fixed text is found much faster than one with `^`.
_LINE_NUMBER = re.compile(r"\n *\d+[→\t]")
# A SKILL.md anywhere else is more likely the thing being worked on. A client's home may be moved.
_INSTALLED = re.compile(
    r"(?:^|/)(?:\.(?:agents|codex|claude|gemini|cursor|copilot|opencode|pi)|etc/codex)/"
    r"|(?:^|/)(?:[^/]*codex[^/]*|\.github)/(?:skills|plugins)/|^(?:\./)?skills/",
    re.I,
)
_PLUGIN = re.compile(r"/plugins/cache/[^/]+/([^/]+)/")
_ABSOLUTE = re.compile(r"[/~$%]|\w:")


class SkillReads:
    """For the clients in which an agent loads a skill by reading its file."""

    def __init__(self, header: Header) -> None:
        self._header = header
        self._this_turn: set[str] = set()
        self._awaited: dict[str, Use] = {}

    def new_turn(self) -> None:
        self._this_turn.clear()
        self._awaited.clear()

    def loads(self, call: Called, files: Iterable[str] = ()) -> list[Loaded]:
        """`files` are those that the client itself says the call read."""
        whole = call.input
        if not (files or ("SKILL.md" in whole if isinstance(whole, str) else call.is_on_skill)):
            return []
        # In a chain of commands, a failure may be another command's.
        tied = "" if re.search(r"&&|;|\n", call.subject) else call.call
        paths = (file.replace("\\", "/") for file in (*files, *files_read(call)))
        skills = (file for file in paths if self._is_installed(file, call.action == "read"))
        found = (self.load(call.line, call.time, call.key, file, call=tied) for file in skills)
        loads = [load for load in found if load]
        if len(loads) == 1:
            self._awaited[call.call] = loads[0].use
        return loads

    def note_text(self, result: Returned) -> None:
        if use := self._awaited.pop(result.call, None):
            use.text = sys.intern(result.text)

    def load(
        self, line: int, time: str, key: str, file: str, name: str = "", call: str = ""
    ) -> Loaded | None:
        """A long skill is read in several pieces, which are one use."""
        folder = file.replace("\\", "/").rpartition("/")[0]
        name = name or folder.rpartition("/")[2]
        if not name or name in self._this_turn:
            return None
        self._this_turn.add(name)
        load = loaded(line, time, key, name, call)
        locate(load.use, file, self._header.cwd)
        return load

    def _is_installed(self, file: str, by_tool: bool) -> bool:
        if not file.endswith("/SKILL.md") or "*" in file:
            return False
        # Pi and Cursor give the agent each skill's full path, which may be inside the project.
        if by_tool and "/skills/" in file:
            return True
        cwd = self._header.cwd.replace("\\", "/").rstrip("/")
        outside = cwd and _ABSOLUTE.match(file) and not file.startswith(f"{cwd}/")
        return bool(_INSTALLED.search(file) or (outside and "/skills/" in file))


def locate(use: Use, file: str, cwd: str) -> None:
    """Note what the path of its SKILL.md says about a skill."""
    if folder := file.replace("\\", "/").rpartition("/")[0]:
        plugin = _PLUGIN.search(folder)
        use.plugin = use.plugin or (plugin[1] if plugin else None)
        use.folder = f"{cwd}/{folder}" if cwd and not _ABSOLUTE.match(folder) else folder
        use.file = f"{use.folder}/SKILL.md"


def files_read(call: Called) -> Iterator[str]:
    """With forward slashes. `git` and `rg` only mention a file."""
    if call.tool in _TOOLS:
        yield call.subject.replace("\\", "/")
    elif call.action == "shell":
        for part in re.split(r"[;&|\n]", call.subject[:10_000]):
            if _READER.match(part) and ">" not in part.replace("2>", ""):
                yield from ((one[2] or one[3]).replace("\\", "/") for one in _FILE.finditer(part))


def without_line_numbers(output: str) -> str:
    return _LINE_NUMBER.sub("\n", f"\n{output}")[1:]
