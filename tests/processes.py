"""Running Python in a new process."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def environment(**changes):
    return os.environ | {"PYTHONPATH": str(ROOT)} | {name: str(value) for name, value in changes.items()}


def python(*arguments, cwd=None, stdin=None, check=True, **changes):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, input=stdin, env=environment(**changes), capture_output=True, text=True)
    assert not (check and done.returncode), done.stderr
    return done
