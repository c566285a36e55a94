"""Git's own pre-push hook, which sees every push, however it was started."""

import os
import re
import shlex

from skillmend.hooks import SKILLMEND
from skillmend_core.system.git import Git

LINE = f'{shlex.join(SKILLMEND)} hook pre-push "$@"'
SCRIPT = f"#!/bin/sh\nexec {LINE}\n"
_CALL = re.compile(rb"^[^#\n]*\bskillmend['\"]? hook pre-push\b", re.M)


def has_git_hook(git: Git) -> bool:
    file = git.hook_file("pre-push")
    return os.access(file, os.X_OK) and _CALL.search(file.read_bytes()) is not None
