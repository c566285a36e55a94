"""Many issues' comments in few requests."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from math import ceil

from github.GithubObject import NotSet
from github.Repository import Repository

from skillmend_core.forge import Comment, Issue
from skillmend_core.forge.github import values
from skillmend_core.forge.github.api import PAGE


def of_thread(repository: Repository, number: int) -> list[Comment]:
    return [values.comment(item) for item in repository.get_issue(number).get_comments()]


def of_issues(
    repository: Repository, issues: Sequence[Issue], since: datetime | None
) -> dict[int, list[Comment]]:
    """None of the issues was filed before `since`."""
    one_by_one = sum(ceil(issue.comment_count / PAGE) for issue in issues)
    everything = repository.get_issues_comments(since=since or NotSet)
    listed = defaultdict(list)
    # Counting costs a request too.
    if one_by_one > 2 and ceil(everything.totalCount / PAGE) < one_by_one:
        for item in everything:
            listed[int(item.issue_url.rpartition("/")[2])].append(values.comment(item))
    # A comment that is deleted while we turn the pages makes the listing skip another.
    return {
        issue.number: listed[issue.number]
        if len(listed[issue.number]) >= issue.comment_count
        else of_thread(repository, issue.number)
        for issue in issues
    }
