import shutil
from pathlib import Path

import pytest

RULES = ".cache/skillmend/rules"


@pytest.fixture(autouse=True)
def new_home(home, tmp_path_factory, monkeypatch):
    """Moves to an empty HOME. The compiled leak rules come along: they take seconds to make."""
    kept = tmp_path_factory.getbasetemp() / "rules"
    kept.mkdir(mode=0o700, exist_ok=True)

    def keep():
        for file in (Path.home() / RULES).glob("*.vscdb"):
            shutil.copy(file, kept)

    def move(folder=None):
        keep()
        folder = folder or tmp_path_factory.mktemp("home")
        shutil.copytree(kept, folder / RULES)
        monkeypatch.setenv("HOME", str(folder))
        return folder

    move(home)
    yield move
    keep()
