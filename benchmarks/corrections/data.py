"""Labelled turns: real ones from the corpus, as the product reads them, and written ones."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from msgspec import Struct, json

from reflector.logs.events import Typed
from reflector.logs.formats import open_log
from reflector.signals import conversation
from reflector.signals.corrections import TurnContext
from reflector.signals.model import Log

HERE = Path(__file__).parent
# Codex writes each turn twice, on neighbouring lines.
_NEAR = (0, 1, -1, 2, -2)


class Example(NamedTuple):
    """`source` is a repository. A written example has none, and no context."""

    text: str
    correction: bool
    language: str
    source: str = ""
    context: TurnContext = TurnContext()


class _Label(Struct):
    file: str
    line: int
    label: str
    lang: str


def real(corpus: Path, labels: Path) -> list[Example]:
    """The turns that a labels file names. Those that never reach the detector are left out."""
    by_file = defaultdict(list)
    for label in json.Decoder(_Label).decode_lines(labels.read_bytes()):
        by_file[label.file].append(label)
    examples = []
    for file, rows in sorted(by_file.items()):
        # A `*` stands for a folder whose name holds a person's.
        [path] = (corpus / "everyday").glob(file)
        turns = dict(_turns(path))
        source = Path(file).parts[2]
        for row in rows:
            if near := [turns[row.line + step] for step in _NEAR if row.line + step in turns]:
                text, context = near[0]
                examples.append(Example(text, row.label == "correction", row.lang, source, context))
    return examples


def written(folder: str) -> list[Example]:
    """A file for each language. A line is "+ correction" or "- other turn"."""
    return [
        Example(line[2:].replace("\\n", "\n"), line[0] == "+", path.stem)
        for path in sorted((HERE / folder).glob("*.txt"))
        for line in path.read_text("utf-8").splitlines()
    ]


def _turns(path: Path) -> Iterator[tuple[int, tuple[str, TurnContext]]]:
    """Each line, and what the product asks the detector there."""
    source = open_log(path)
    handlers = conversation.Conversation(Log(path, source.client), source.header).handlers
    with patch.object(conversation, "is_correction", return_value=False) as asked:
        for event in source.events:
            if handler := handlers.get(type(event)):
                handler(event)
            if isinstance(event, Typed) and asked.called:
                yield event.line, asked.call_args.args
                asked.reset_mock()
