"""Record the demo's night again, after a change to a prompt: `python -m benchmarks.record_demo`.

It needs a sandbox. It exits 75 with the questions and tasks that wait for a fresh sub-agent each.
Run it until it exits 0.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from skillmend.demo.play import play
from skillmend.demo.recording import RecordedReply, Recording, key_of, sample_mask
from skillmend.demo.repository import make_sample
from skillmend.runs.summary import result_of
from skillmend_core.leaks import Scanner
from skillmend_core.models import A, Model, Question, Reply
from skillmend_core.models.asker import Asker
from skillmend_core.models.budget import Budget
from skillmend_core.models.handoff import HandoffModel
from skillmend_core.settings import NightLimits


class Recorder(Asker):
    def __init__(self, model: Model) -> None:
        super().__init__(model, Budget(NightLimits()), mask=sample_mask())
        self.recording = Recording()

    def cached(
        self, question: Question, answer_type: type[A], fetch: Callable[[], Reply[A]]
    ) -> Reply[A]:
        reply = super().cached(question, answer_type, fetch)
        answer = reply.answer.model_dump(mode="json", by_alias=True, round_trip=True)
        self.recording.replies[key_of(question)] = RecordedReply(tokens=reply.tokens, answer=answer)
        return reply


def main() -> int:
    recorder = Recorder(HandoffModel())
    with TemporaryDirectory() as folder:
        run = play(make_sample(Path(folder)), recorder)
    recorder.finish()
    print(json.dumps(result_of(run, Scanner())))
    if not run.summary.exit_code:
        recorder.recording.save()
    return run.summary.exit_code


if __name__ == "__main__":
    sys.exit(main())
