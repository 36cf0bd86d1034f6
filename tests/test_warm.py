"""The warm process: real processes and sockets, round stand-in models."""

import os
import shutil
import socket
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pexpect
import psutil
import pytest
from warm_home import REVISED, alive, begin, lines, run, started, story, until, waiting
from warm_home import warm_home as warm_home
from warm_stand_in import COMMAND

import storytool
from storytool import Progress
from storytool.models.store import Slot
from storytool.read import story_from_record
from storytool.warm import launch
from storytool.warm.client import Client
from storytool.warm.place import Place

ONE, DONE = lines(story()), (0, REVISED + "\n", "")
SPANISH = "Marta quería un dog en su piso nuevo. Trajo a dog que ladraba toda la noche sin parar."
ODD = lines(
    story(id={"Edit": [float("nan"), 10**30], "dict": None}),
    story("Half a pair: \ud83d"),
    story(text=SPANISH),
    {"id": "no story"},
    story("\u2028 🐈 \x1b[2J"),
)


def rewrite(script=""):
    client = Client(model="default", device="auto", warm=True)
    return client.rewrite(story_from_record(story(script)), progress=Progress()).text


def trained(folder):
    folder.mkdir(parents=True)
    for name in "manifest.json", "weights.safetensors":
        (folder / name).touch()
    return folder


def test_one_process_serves_every_command_with_the_bytes_that_it_would_print_itself():
    Path("draft.md").write_text(story()["text"])
    for arguments, stdin in [
        (("rewrite", "--json"), ODD),
        (("skeleton", "--json"), ONE),
        (("skeleton", "--keep", "absent"), ONE),
        (("end", "-n", "2"), ONE),
        (("rewrite", "draft.md", "--replace", "a dog", "--with", "a cat", "--diff"), ""),
        (("repl", "draft.md"), "edit 1 Zoë got a cat.\naccept\nend\n"),
    ]:
        warm = run(*arguments, stdin=stdin)
        assert warm == run(*arguments, "--no-warm", stdin=stdin)
        assert any(warm[1:]) and "Traceback" not in warm[2]
    assert len(started()) == 1


def test_a_client_imports_nothing_slow():
    status, _, log = run("rewrite", stdin=ONE, PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert status == 0 and "click" in imported
    assert not imported & {"torch", "rich", "numpy", "rapidfuzz", "filelock", "storytool.api"}


def test_it_is_private_and_holds_nothing_of_its_clients(warm_home):
    assert run("rewrite", stdin=ONE) == DONE  # so the pipes are closed
    process, place = psutil.Process(*started()), Place.here()
    assert (process.cwd(), process.terminal(), os.getsid(process.pid)) == ("/", None, process.pid)
    assert {one.family for one in process.net_connections("all")} == {socket.AF_UNIX}
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (place.folder, place.socket)]
    assert modes == [0o700, 0o600]
    assert not any(path.read_bytes() for path in warm_home.rglob("*") if path.is_file())


def test_a_folder_that_others_can_enter_is_not_used():
    Place.here().make()
    Place.here().folder.chmod(0o777)
    status, output, note = run("rewrite", stdin=ONE)
    assert (status, output, started()) == (0, DONE[1], [])
    assert "not yours alone" in note


def test_a_home_too_deep_for_a_socket(warm_home, monkeypatch):
    monkeypatch.setenv("STORYTOOL_HOME", str(warm_home / ("deep" * 30)))
    assert (rewrite(), len(started())) == (REVISED, 1)
    assert stat.S_IMODE(Place.here().folder.stat().st_mode) == 0o700
    assert launch.stop()
    shutil.rmtree(Place.here().folder)


@pytest.mark.parametrize("hindrance", ["no sockets", "no folder", "no start"])
def test_without_one_the_work_is_done_in_process(hindrance, warm_home, monkeypatch):
    monkeypatch.setattr("storytool.api.preload", lambda **_: "here")
    match hindrance:
        case "no sockets":
            monkeypatch.delattr(socket, "AF_UNIX")
        case "no folder":
            warm_home.touch()
        case "no start":
            monkeypatch.setattr(launch, "PROGRAM", [sys.executable, "-c", ""])
    client = Client(model="default", device="auto", warm=True)
    assert client.call("preload", progress=Progress()) == "here"


def test_a_setting_turns_it_off(warm_home):
    assert run("rewrite", stdin=ONE, STORYTOOL_WARM="0") == DONE
    warm_home.mkdir()
    (warm_home / "config.toml").write_text("warm = false")
    assert (run("rewrite", stdin=ONE), started()) == (DONE, [])


def test_it_leaves_when_stopped_when_idle_and_when_its_folder_goes(warm_home, monkeypatch):
    assert run("serve", "--stop") == (0, "", "No warm process is running.\n")
    rewrite()
    assert run("serve", "--stop") == (0, "", "Stopped the warm process.\n")
    assert not Place.here().socket.exists()
    rewrite()
    shutil.rmtree(warm_home)
    until(lambda: not alive(started()[1]))
    monkeypatch.setenv("STAND_IN_IDLE", "0.5")
    rewrite()
    until(lambda: not alive(started()[2]))


def test_removing_a_checkpoint_stops_it():
    rewrite()
    Slot.of("default").folder.mkdir(parents=True)
    (Slot.of("default").folder / "weights").write_text("8 bits")
    assert run("models", "rm", "default")[0] == 0
    assert launch.touch() is None


def test_twenty_at_once_start_one_process_which_serves_them_together():
    with ThreadPoolExecutor(20) as pool:
        assert set(pool.map(rewrite, ["Meet 20"] * 20)) == {f"{REVISED} Meet 20."}
    assert len(started()) == 1


def test_memory_threads_and_files_are_flat_over_a_thousand_requests():
    def held_after(requests):
        assert {rewrite(f"It was day {day}")[:29] for day in range(requests)} == {REVISED}
        process = psutil.Process(*started())
        until(lambda: process.num_threads() == 1)
        return process.memory_info().rss, process.num_fds()

    (memory, files), (later_memory, later_files) = held_after(50), held_after(1000)
    assert later_files == files and later_memory < memory + 2_000_000


def test_it_is_replaced_when_anything_that_matters_differs(monkeypatch):
    def starts_another(*arguments, **options):
        before = started()
        assert run("rewrite", *arguments, stdin=ONE, **options) == DONE
        return started() != before and not any(map(alive, before))

    mine, other = trained(Path("mine")), trained(Path("elsewhere/mine"))
    assert starts_another("--model", "mine")
    assert not starts_another("--model", "../mine", cwd=other.parent, EDITOR="ed")
    assert starts_another("--model", "mine", cwd=other.parent)
    assert starts_another("--model", "mine")
    (mine / "weights.safetensors").write_text("trained further")
    assert starts_another("--model", "mine")
    assert starts_another("--model", "mine", HF_HOME="hub", STORYTOOL_HOME="home")
    assert psutil.Process(started()[-1]).environ()["HF_HOME"] == str(Path("hub").absolute())

    rewrite()
    monkeypatch.setattr(storytool, "__version__", "99")
    rewrite()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "7")
    rewrite()
    assert [alive(pid) for pid in started()] == [False] * 7 + [True]


def test_it_is_replaced_when_the_code_changes():
    copy = Path("lib").absolute()
    no_weights = shutil.ignore_patterns("*.safetensors")
    shutil.copytree(Path(storytool.__file__).parent, copy / "storytool", ignore=no_weights)
    arguments = "rewrite", "--model", trained(Path("mine"))
    assert run(*arguments, stdin=ONE, PYTHONPATH="lib") == DONE
    (copy / "storytool/splice.py").touch()
    assert run(*arguments, stdin=ONE, PYTHONPATH="lib") == DONE
    assert [alive(pid) for pid in started()] == [False, True]


def test_another_model_waits_for_the_work_in_hand():
    first = begin("rewrite", stdin=lines(story("Wait")))
    until(waiting)
    second = begin("rewrite", "--model", trained(Path("mine")), stdin=ONE)
    assert "Waiting for another storytool" in second.stderr.readline()
    assert len(started()) == 1
    Path("go").touch()
    assert first.communicate() == (f"{REVISED} Wait.\n", "")
    assert second.communicate() == DONE[1:]


def test_one_that_could_load_no_model_does_not_stay():
    Path("damaged").touch()
    assert run("rewrite", stdin=ONE * 3) == (1, "", "Error: default is damaged.\n")
    until(lambda: not alive(*started()))


def test_a_killed_client_stops_its_work_and_no_more():
    child = begin("rewrite", stdin=lines(story("Wait")))
    until(waiting)
    child.kill()
    child.communicate()
    until(lambda: not waiting())
    assert (rewrite(), len(started())) == (REVISED, 1)


def test_a_download_shows_its_bar_and_ends_with_ctrl_c():
    Path("story.json").write_text(lines(story("Download")))
    arguments, environment = [*COMMAND[1:], "rewrite", "story.json"], os.environ | {"TERM": "xterm"}
    child = pexpect.spawn(COMMAND[0], arguments, env=environment, encoding="utf-8")
    child.expect("Fetching.*1/2 bytes")
    child.sendintr()
    assert "Traceback" not in child.read()
    assert child.wait() == 130
    until(lambda: not alive(*started()))


@pytest.mark.parametrize("deaths", [1, 9])
def test_if_it_dies_the_command_still_succeeds_and_says_all_once(deaths):
    done = run("rewrite", stdin=ONE + lines(story(f"Die {deaths}")))
    assert done == (0, f"{REVISED}\n\n{REVISED} Die {deaths}.\n", "Feeling faint.\n")
    assert len(started()) == 2


def test_edits_arrive_once_though_it_dies():
    class Listener(Progress):
        def edited(self, edits):
            heard.extend(edits)

    heard, client = [], Client(model="default", device="auto", warm=True)
    client.rewrite(story_from_record(story("Die 1")), progress=Listener())
    assert [(edit.old, edit.new) for edit in heard] == [("dog", "cat")]


def test_a_command_outlives_a_stop_and_a_fault_is_not_hidden():
    child = begin("rewrite", stdin=lines(story("Wait")))
    until(waiting)
    assert launch.stop()
    Path("go").touch()
    assert child.communicate() == (f"{REVISED} Wait.\n", "")
    assert "ZeroDivisionError" in run("rewrite", stdin=lines(story("Bug")))[2]
