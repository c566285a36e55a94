"""The messages of commits and tags, which a push publishes along with the files."""

import re
from collections.abc import Iterator
from functools import partial

from skillmend_core.leaks.documents import Document
from skillmend_core.system.git import Git

# Git publishes the addresses of a commit's authors anyway, and people sign with them on purpose.
_SIGNER = re.compile(r"^((?:[\w-]+-by|Cc|Author): [^<>\n]*)<[^<>\s:]+@[^<>\s]+>", re.I | re.M)
_SIGNATURE = re.compile(r"^-----BEGIN (?:\w+ SIGNATURE|SIGNED MESSAGE)-----$", re.M)


def commit_messages(git: Git, *revisions: str) -> Iterator[Document]:
    log = git.run("log", "-z", "--format=%H%n%B", *revisions, "--")
    for entry in filter(None, log.split("\0")):
        commit, _, message = entry.partition("\n")
        yield _document(f"the message of commit {commit[:12]}", message)


def tag_message(git: Git, name: str) -> Iterator[Document]:
    """Nothing, unless the name is that of an annotated tag."""
    if git.run("cat-file", "-t", name) == "tag":
        text = git.run("cat-file", "tag", name).partition("\n\n")[2]
        yield _document("the message of a tag", _SIGNATURE.split(text)[0])


def _document(where: str, message: str) -> Document:
    return Document(where, "", partial(_SIGNER.sub, r"\1", message))
