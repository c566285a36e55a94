"""`skillmend demo`: a whole night on a bundled sample."""

import re
import shlex
import sys
from pathlib import Path
from tempfile import mkdtemp

import click

from skillmend import options
from skillmend.demo.play import play
from skillmend.demo.recording import Playback
from skillmend.demo.repository import make_sample
from skillmend.output import print_json, say
from skillmend.runs.summary import result_of, summary_text
from skillmend_core.errors import UsageError
from skillmend_core.forge.connect import open_forge
from skillmend_core.leaks import Scanner
from skillmend_core.models.asker import Asker
from skillmend_core.models.budget import Budget
from skillmend_core.models.connect import open_model
from skillmend_core.settings import NightLimits
from skillmend_core.templates import JOINER, render


@click.command()
@click.option(
    "--dir", "folder", type=options.PATH, help="A new folder. By default, a temporary one."
)
@click.option("--model", help="Ask this model, and not the recording.")
@options.as_json
def command(folder: Path | None, model: str | None, as_json: bool) -> None:
    """Run a whole night on a made-up repository and logs, with recorded answers and runs."""
    live = open_model(model) if model else None
    if live and live.name == "handoff" and not folder:
        raise UsageError("A handoff goes on over several runs. Give it a folder with --dir.")
    git = make_sample(folder or Path(mkdtemp(prefix="skillmend-demo-")))
    asker = Asker(live, Budget(NightLimits()), git.state_folder / "answers") if live else Playback()
    run = play(git, asker, in_turn=not live)
    asker.finish()
    result = result_of(run, Scanner()) | {"dir": str(git.root), "model": asker.model.name}
    if as_json:
        print_json(result | {"recorded": model is None})
    else:
        forge = open_forge(git, run.settings)
        shown = [
            (
                pull,
                _for_terminal(pull.body),
                # Unlike `git diff`, this is the same whatever the user's git settings.
                git.run("diff-tree", "-p", "--merge-base", "main", pull.branch, "--", "skills"),
            )
            for pull in forge.pull_requests()
            if pull.branch in run.summary.pull_requests
        ]
        summary, place = summary_text(result), shlex.quote(str(git.root))
        say(render("skillmend.demo", "demo", live=model, pulls=shown, summary=summary, place=place))
    sys.exit(run.summary.exit_code)


def _for_terminal(body: str) -> str:
    """Without the marker, the folded parts and Markdown's escapes."""
    text = re.sub(r"\A<!--.*?-->|<details>.*?</details>|^---\n.*", "", body, flags=re.S | re.M)
    return re.sub(r"\n{3,}", "\n\n", re.sub(rf"\*\*|\\(?=\W|_)|{JOINER}", "", text)).strip()
