"""How demo.json was made. It needs version 0.2.0's code, not today's.

    cd CHECKOUT_OF_1947bf0 && .venv/bin/python PATH/TO/record.py

It holds what the demo's night stores: attempts and kept tests at version 2.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

with TemporaryDirectory() as folder:
    root = Path(folder).resolve() / "repo"
    demo = [Path(sys.executable).with_name("skillmend"), "demo", "--dir", root]
    subprocess.run(demo, env={"HOME": folder, "PATH": os.defpath}, check=True)
    commits = subprocess.check_output(["git", "fast-export", "--all"], cwd=root, text=True)
    stored = sorted(p for p in (root / ".git/skillmend").glob("*/*") if p.parent.name != "reflect")
    files = {path.relative_to(root).as_posix(): path.read_text("utf-8") for path in stored}
    text = json.dumps({"commits": commits.split("\n"), "files": files}, indent=0)
    Path(__file__).with_name("demo.json").write_text(f"{text.replace(str(root), '<REPO>')}\n")
