"""Published collections of skills, with their scripts and other files, as one folder."""

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import CACHE

TITLE = "Five published collections of skills"
_FROM_NPM = (
    "bmad-method@6.12.0",
    "claude-flow@3.43.0",
    "ecc-universal@2.0.0",
    "oh-my-claude-sisyphus@5.5.0",
)
_FROM_PYPI = "moai-adk==1.14.5"
# A build of 5,000 files, which its repository does not hold.
_LEFT_OUT = "oh-my-claude-sisyphus-5.5.0/package/dist"


def public_skills() -> Path:
    """The packages are only unpacked. None of their code runs."""
    if (folder := CACHE / "public-skills").exists():
        return folder
    with TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        subprocess.run(["npm", "pack", "--silent", *_FROM_NPM], cwd=scratch, check=True)
        for archive in Path(scratch).glob("*.tgz"):
            shutil.unpack_archive(archive, tree / archive.stem, filter="data")
        wheel = ["--no-deps", "--only-binary", ":all:", "--target", tree / "moai-adk", _FROM_PYPI]
        subprocess.run(["uv", "pip", "install", "-q", *wheel], check=True)
        shutil.rmtree(tree / _LEFT_OUT)
        CACHE.mkdir(parents=True, exist_ok=True)
        shutil.move(tree, folder)
    return folder
