"""The report as one page."""

from reflector.fixes.counts import ENOUGH_USES
from skillmend.report.masking import Masker
from skillmend.report.overview import Overview
from skillmend.report.targets import UsedTarget
from skillmend.report.timeline import timeline_of
from skillmend.report.trouble import clearest, kinds_of, sessions_of
from skillmend_core.templates import render


def as_page(overview: Overview) -> str:
    """A page gets passed on, so it numbers the projects and masks the names that logs reveal."""
    masker = Masker(for_sharing=True)
    numbers = {name: n for n, name in enumerate(sorted(set(overview.projects.values())), 1)}

    def project_name(project: str) -> str:
        return f"project {numbers[project]}" if len(numbers) > 1 else "the project"

    def label(target: UsedTarget) -> str:
        notes = target.label.removeprefix(target.name)
        if name := target.project.rpartition("/")[2]:
            notes = notes.replace(f"{name})", f"{project_name(target.project)})")
        return masker.text(target.name) + notes

    return render(
        __package__,
        "page.html",
        overview=overview,
        mask=masker,
        enough=ENOUGH_USES,
        project_name=project_name,
        label=label,
        clearest=clearest,
        kinds_of=kinds_of,
        sessions_of=sessions_of,
        timeline_of=timeline_of,
    )
