"""The one comment that a review keeps on a pull request."""

from skillmend_core.forge import MAX_BODY_CHARACTERS, PullRequest
from skillmend_core.forge.connect import open_forge
from skillmend_core.issues.backlog import Trust
from skillmend_core.issues.markers import Notice
from skillmend_core.publisher import Publisher
from skillmend_core.run import Run
from skillmend_core.templates import render
from triage.review.report import Report


def post(run: Run, pull: PullRequest, report: Report) -> None:
    """An unfinished review is posted too, or an older pass would stand over new commits."""
    forge = open_forge(run.git, run.settings)
    visibility = forge.visibility()

    def comment(detailed: bool) -> str:
        model, mask = run.askers[0].model.name, run.scanner().redact
        return render(
            __package__, "comment", report=report, detailed=detailed, model=model, mask=mask
        )

    # A model's words may repeat the linked issue.
    text = comment(detailed=visibility.skills_private or not visibility.issues_private)
    if len(text) > MAX_BODY_CHARACTERS - 100:
        text = comment(detailed=False)
    publisher = Publisher(Trust(forge, run.settings), run.git, run.scanner())
    publisher.post(pull, Notice(key="review"), text)
