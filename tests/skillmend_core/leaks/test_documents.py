import io
import os
from pathlib import Path
from random import Random

import pytest

from skillmend_core.errors import SkillmendError
from skillmend_core.leaks import Scanner, documents
from tests.support.repos import commit, write


def read(path, git=None):
    return {document.name: document.read() for document in documents.documents_at(path, git)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_people_save_them(encoding):
    assert documents.read_stream(io.BytesIO("é\r\nb".encode(encoding))) == "é\r\nb"


def test_a_binary_file_keeps_its_text_and_loses_its_noise():
    data = Random(1).randbytes(300_000) + b"\n\0made for Blue Heron\0"
    text = documents.read_stream(io.BytesIO(data))
    leaks = Scanner(private_words=["Blue Heron", "qx"]).scan(text)
    assert [leak.line for leak in leaks if leak.end - leak.start > 2] == [data.count(b"\n") + 1]
    assert len(leaks) == 1


def test_a_stream_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(documents, "MAX_MEGABYTES", 1)
    with Path("/dev/zero").open("rb") as endless, pytest.raises(SkillmendError, match="over 1 MB"):
        documents.read_stream(endless)


def test_ignored_files_are_left_out_unless_tracked_or_asked_for(repo):
    commit(repo, {"kept.log": "a"})
    write(repo.root, {".gitignore": "*.log\nbuild/\n", "new/x.log": "", "new/y": "", "build/z": ""})
    assert set(read(repo.root, repo)) == {
        ".gitignore",
        "kept.log",
        "new/y",
        "skills/deploy/SKILL.md",
    }
    assert set(read(repo.root / "new", repo)) == {"y"}
    assert set(read(repo.root / "build", repo)) == {"z"}


def test_links_are_followed_once_and_pipes_are_not_opened(tmp_path):
    write(tmp_path, {"skills/a/x.md": "x", "elsewhere/y.md": "y"})
    (tmp_path / "skills/circle").symlink_to(".")
    (tmp_path / "skills/b").symlink_to("../elsewhere")
    os.mkfifo(tmp_path / "skills/pipe")
    assert read(tmp_path / "skills") == {"a/x.md": "x", "b/y.md": "y"}


def test_a_link_out_of_a_repository_is_read_as_its_target_path(repo):
    write(repo.root.parent, {"outside/y.md": "y"})
    (repo.root / "links").mkdir()
    (repo.root / "links/out").symlink_to("../../outside")
    (repo.root / "links/in").symlink_to("../skills/deploy")
    found = read(repo.root / "links", repo)
    assert set(found) == {"out", "in/SKILL.md"}
    assert found["out"] == "../../outside"
