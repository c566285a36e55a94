"""Record the demo's answers again, after a change to a prompt: `python -m benchmarks.record_demo`.

It exits 75 with the questions that wait for a fresh sub-agent each. Run it until it exits 0.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.listener import Listener
from skillmend.demo.play import play
from skillmend.demo.recording import FILE, key_of
from skillmend.demo.repository import make_sample
from skillmend.runs.summary import result_of
from skillmend_core.leaks import Scanner

asker = Listener("handoff")
with TemporaryDirectory() as folder:
    run = play(make_sample(Path(folder)), asker)
print(json.dumps(result_of(run, Scanner())))
if not run.summary.exit_code:
    answers = {key_of(question): answer.model_dump() for question, answer in asker.heard.items()}
    recording = {"version": 1, "answers": dict(sorted(answers.items()))}
    FILE.write_text(json.dumps(recording, indent=1, ensure_ascii=False) + "\n", "utf-8")
sys.exit(run.summary.exit_code)
