"""Instructions files that stand for one another, as a CLAUDE.md that holds only `@AGENTS.md`."""

import posixpath
import re
from pathlib import Path

from skillmend_core.markup import markdown
from skillmend_core.targets.kinds import INSTRUCTION_FILES, is_instructions, real_markdown

# With no more words than this beside its headings, a file that names another only points to it.
_POINTER_WORDS = 40
_READ_BYTES = 200_000
_IMPORT = re.compile(r"(?<!\S)@([\w~./][^\s\ufffc]*[\w/])")
_NAME = re.compile("|".join(INSTRUCTION_FILES), re.I | re.A)
_MAY_IMPORT = re.compile(rf"@[^\s@]*?(?:{_NAME.pattern})", re.I | re.A)
# Neither of these two starts again inside a word or a comment: on a long line that takes minutes.
_NAMED = re.compile(rf"(?<![\w./-])[\w./-]{{0,200}}(?:{_NAME.pattern})", re.I | re.A)
_HEADING_OR_COMMENT = re.compile(r"^#.*|<!--(?:(?!<!--).)*?-->", re.M)
_CLIENT_FOLDER = re.compile(r"(^|/)\.(claude|gemini|codex|agents)$")


def imports(document: markdown.MarkdownDocument) -> list[markdown.Link]:
    """Each `@path` outside code, which Claude Code and Gemini CLI replace with that file."""
    return [
        markdown.Link(path, block.line)
        for block in document.blocks
        for path in _IMPORT.findall(block.prose)
    ]


def as_spelt(root: Path, path: str) -> str:
    """The path in the letter case that it has on disk. That varies only for the root's files."""
    if "/" in path or not is_instructions(path):
        return path
    names = [file.name for file in root.glob("*") if file.name.lower() == path.lower()]
    return path if path in names else min(names, default=path)


def source_of(root: Path, path: str) -> str:
    """The instructions file that this one stands for, which may be itself."""
    chain = [path]
    while (other := _points_to(root, chain[-1])) and other not in chain:
        chain.append(other)
    return min(chain[chain.index(other) :], key=str.lower) if other else chain[-1]


def companions(root: Path, path: str) -> list[str]:
    """The files beside it that import it and add words of their own, by their names."""
    folder = posixpath.dirname(path)
    beside = (as_spelt(root, posixpath.join(folder, name)) for name in INSTRUCTION_FILES)
    return [
        posixpath.basename(other)
        for other in beside
        if other != path
        and real_markdown(root, root / other) == other
        and source_of(root, other) == path
        and not _only_points(root, other)
    ]


def _points_to(root: Path, path: str) -> str | None:
    real = real_markdown(root, root / path)
    if real != path:
        return real if real and is_instructions(real) else None
    text, folder = _read(root, path), posixpath.dirname(path)
    if not _NAME.search(text):
        return None
    if not ((short := _only_points(root, path)) or _MAY_IMPORT.search(text)):
        return None
    named = (
        _NAMED.findall(text) if short else [i.destination for i in imports(markdown.parse(text))]
    )
    for other in (posixpath.normpath(posixpath.join(folder, name)) for name in named):
        # A package's file that imports the root's is still the package's own.
        related = _scope(other) == _scope(path) or (short and _scope(path) == "" and _is_bare(text))
        if other != path and related and is_instructions(other):
            return as_spelt(root, other) if real_markdown(root, root / other) else None
    return None


def _scope(path: str) -> str:
    """The folder that the instructions apply to."""
    return _CLIENT_FOLDER.sub("", posixpath.dirname(path))


def _is_bare(text: str) -> bool:
    return len(text.split()) == 1


def _only_points(root: Path, path: str) -> bool:
    """Whether it is short, and each of its paragraphs names an instructions file or a client."""
    text = _HEADING_OR_COMMENT.sub("", _read(root, path))
    paragraphs = re.split(r"\n\s*\n|\n(?=[-*] )|(?<=\.md)\s*\n", text.strip())
    about_files = all(_NAME.search(p) or "guidance to" in p for p in paragraphs)
    return about_files and len(text.split()) <= _POINTER_WORDS


def _read(root: Path, path: str) -> str:
    with (root / path).open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(_READ_BYTES)
