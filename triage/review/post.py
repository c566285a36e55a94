"""What a review publishes: its CI output, and one comment on the pull request."""

from dataclasses import replace

from gates.verdict import Verdict
from skillmend_core.forge import MAX_BODY_CHARACTERS, PullRequest
from skillmend_core.forge.connect import open_forge
from skillmend_core.issues.backlog import Trust
from skillmend_core.issues.markers import Notice
from skillmend_core.privacy import public_versions
from skillmend_core.publisher import Publisher, TemplateText, Vouched
from skillmend_core.run import Run
from triage.review.report import Report


def screened(run: Run, report: Report) -> Report:
    """The report for a comment or a CI log, after publicity-review has read the models' words."""
    if not report.asked:
        return report
    verdicts = [result.verdict for result in report.results]
    said = [report.fix_note, *(text for v in verdicts for text in (*v.objections, *v.notes))]
    public = dict.fromkeys(filter(None, said), "Left out, because it could not be checked")
    with run.summary.noting("publicity-review of the reviewers' words"):
        public = public_versions(run.askers[0], public, "")

    def shown(verdict: Verdict) -> Verdict:
        objections = tuple(public[text] for text in verdict.shown_objections)
        notes = tuple(public[text] for text in verdict.notes)
        return replace(verdict, objections=objections, notes=notes, repeats=())

    results = [replace(result, verdict=shown(result.verdict)) for result in report.results]
    return replace(report, results=results, fix_note=public.get(report.fix_note, ""), asked=False)


def post(run: Run, pull: PullRequest, report: Report) -> None:
    """An unfinished review is posted too, or an older pass would stand over new commits."""
    read = Vouched(screened(run, report))
    forge = open_forge(run.git, run.settings)
    visibility = forge.visibility()
    publisher = Publisher(Trust(forge, run.settings), run.git, run.scanner())
    model, mask = Vouched(run.askers[0].model.name), Vouched(run.scanner().redact)

    def comment(detailed: bool) -> TemplateText:
        return TemplateText(
            __package__, "comment", report=read, detailed=detailed, model=model, mask=mask
        )

    # A model's words may repeat the linked issue.
    page = comment(detailed=visibility.skills_private or not visibility.issues_private)
    if len(publisher.fill(page)) > MAX_BODY_CHARACTERS - 100:
        page = comment(detailed=False)
    publisher.post_notice(pull, Notice(key="review"), page)
