"""A home of its own for each test of the warm process, and ways to watch what happens in it."""

import json
import os
import subprocess
import time
from pathlib import Path
from subprocess import PIPE

import psutil
import pytest
from warm_stand_in import COMMAND, PROGRAM

from storytool.warm import launch

REVISED = "Zoë got a cat. The cat slept."


def story(script="", **fields):
    text = f"Zoë got a dog. The dog slept.{script and f' {script}.'}"
    return {"text": text, "old": "a dog", "new": "a cat", **fields}


def lines(*stories):
    return "".join(json.dumps(one) + "\n" for one in stories)


def run(*arguments, stdin="", cwd=None, **variables):
    done = subprocess.run(
        [*COMMAND, *arguments],
        input=stdin,
        capture_output=True,
        text=True,
        cwd=cwd,
        env=os.environ | variables,
        timeout=120,
    )
    return done.returncode, done.stdout, done.stderr


def begin(*arguments, stdin):
    """Its standard input stays open."""
    child = subprocess.Popen(
        [*COMMAND, *arguments], stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True
    )
    child.stdin.write(stdin)
    child.stdin.flush()
    return child


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def started():
    log = Path("started")
    return list(map(int, log.read_text().split())) if log.exists() else []


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def waiting():
    return Path("waiting").exists()


@pytest.fixture(autouse=True)
def warm_home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("w")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("STAND_IN", str(folder))
    monkeypatch.setenv("STORYTOOL_HOME", str(folder / "home"))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    monkeypatch.delenv("STORYTOOL_WARM", raising=False)
    monkeypatch.setattr(launch, "PROGRAM", PROGRAM)
    yield folder / "home"
    launch.stop()
    until(lambda: not any(map(alive, started())))
