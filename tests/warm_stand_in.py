"""`storytool` and its warm process, with the real API round models that need no torch.

The words of a story script its rewrite, through files in the folder $STAND_IN.
"""

import os
import re
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

COMMAND = [sys.executable, __file__]
PROGRAM = [*COMMAND, "--as-warm-process"]


class Model:
    def sketch(self, window, *_):
        return [[0.9 * (word.text == "dog") for word in one.words] for one in window.sentences]

    def customize(self, window, sketches, *_):
        from storytool.models.interfaces import Fill

        for position, sketch in enumerate(sketches):
            if any(sketch.blanks):
                yield position, Fill(sketch.sentence.text.replace("dog", "cat"), 0.0)

    def end(self, *_):
        from storytool.models.interfaces import Fill

        return [Fill("She woke.", 0.0), Fill("It snowed.", -1.0)]


def install(*, warm):
    from storytool import ModelError, api
    from storytool.models.interfaces import Models

    folder, rewrite, meetings = Path(os.environ["STAND_IN"]), api.rewrite, {}

    def load(model, device, progress):
        if (folder / "damaged").exists():
            raise ModelError(f"{model} is damaged.")
        return Models(Model(), Model(), Model())

    def wait(progress, *, downloading):
        (folder / "waiting").touch()
        try:
            while not (folder / "go").exists():
                with suppress(Exception):  # as a download's own threads do
                    progress.update("Fetching", 1, 2, in_bytes=downloading)
                if not downloading:
                    progress.check()
                time.sleep(0.02)
        finally:
            (folder / "waiting").unlink(missing_ok=True)

    def scripted(story, *, progress, **options):
        if "Wait" in story.text or "Download" in story.text:
            wait(progress, downloading="Download" in story.text)
        if size := re.search(r"Meet (\d+)", story.text):
            meetings.setdefault(size[1], threading.Barrier(int(size[1]))).wait(timeout=60)
        result = rewrite(story, progress=progress, **options)
        if lives := re.search(r"Die (\d+)", story.text):
            progress.note("Feeling faint.")
            if warm and len((folder / "started").read_text().split()) <= int(lives[1]):
                os.kill(os.getpid(), 9)
        if "Bug" in story.text:
            raise ZeroDivisionError
        return result

    api._load, api.rewrite = load, scripted


if __name__ == "__main__":
    if sys.argv[1] == PROGRAM[-1]:
        from storytool.warm import server

        with Path(os.environ["STAND_IN"], "started").open("a") as log:
            print(os.getpid(), file=log)
        install(warm=True)
        server.IDLE_SECONDS = float(os.environ.get("STAND_IN_IDLE", 60))
        server._TICK_SECONDS = 0.1
        server.serve(*sys.argv[2:])
    from storytool.cli.main import main
    from storytool.warm import client, launch

    def perform(*request, perform=client.perform):
        from storytool import api

        if api.rewrite.__module__ != __name__:
            install(warm=False)
        return perform(*request)

    launch.PROGRAM, client.perform = PROGRAM, perform
    main(prog_name="storytool")
