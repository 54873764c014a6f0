"""Live pipes, signals, and readers that go away."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import onlinelin as ol
from tests.cli.helpers import assert_same_model, libsvm, write
from tests.pipes import as_stdin, live_pipe, piped, wait_until
from tests.processes import environment, python
from tests.zoo import stream

pytestmark = [
    pytest.mark.xdist_group("commands"),
    pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX signals and pipes"),
]


def has_learnt(n_rows):
    return lambda: Path("m").exists() and ol.load("m").n_seen == n_rows


def terminate_after(*steps):
    """Take these steps on another thread once the command handles SIGTERM, and then send that."""
    usual = signal.getsignal(signal.SIGTERM)

    def act():
        if wait_until(lambda: signal.getsignal(signal.SIGTERM) != usual):
            for step in steps:
                step()
            if signal.getsignal(signal.SIGTERM) != usual:
                os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=act, daemon=True).start()


@pytest.mark.parametrize(("header", "row"), [("", "{y} 1:{x}\n"), ("x,y\n", "{x},{y}\n")])
def test_sigterm_during_the_survey_keeps_every_whole_line(sh, header, row):
    text = header + "".join(row.format(x=i, y=i % 2) for i in range(40))
    cut = text.index("30") + 1
    with live_pipe() as pipe:
        terminate_after(lambda: pipe.write(text[:cut].encode()))
        sh("onlinelin train - --model m", status=130)
    assert ol.load("m").n_seen == 30
    assert "saved m after 30 rows; the same command with --resume" in sh.err
    with piped(text):
        sh("onlinelin train - --model m --resume")
    write("data", text)
    sh("onlinelin train data --model whole")
    assert_same_model("m", "whole")


def test_an_idle_pipe_is_checkpointed_and_a_hasty_plan_is_made_again(sh):
    lines = libsvm(stream(30)[0], [0, 1] * 5 + [2, 0] * 10).encode().splitlines(keepends=True)
    were_saved = []
    with live_pipe() as pipe:
        terminate_after(
            lambda: pipe.write(b"".join(lines[:10])),
            lambda: were_saved.append(wait_until(has_learnt(10))),
            lambda: pipe.write(b"".join(lines[10:20])),
            lambda: were_saved.append(wait_until(has_learnt(20))),
            lambda: pipe.write(b"".join(lines[20:])),
        )
        sh("onlinelin train - --model m --checkpoint-every 0.2", status=130)
    assert were_saved == [True, True]
    assert ol.load("m").n_seen == 30
    assert sorted(ol.load("m").classes) == [0, 1, 2]


def test_a_slow_pipe_ends_with_the_model_of_a_file(sh):
    X, _ = stream(60)
    lines = libsvm(X, [0.5, 0.25, *(100 * X[2:, 0]).tolist()]).encode().splitlines(keepends=True)

    def send(pipe):
        pipe.write(b"".join(lines[:2]))
        wait_until(has_learnt(2))
        pipe.write(b"".join(lines[2:]))
        pipe.close()

    reading, writing = os.pipe()
    with as_stdin(open(reading)), open(writing, "wb", buffering=0) as pipe:
        threading.Thread(target=send, args=(pipe,)).start()
        sh("onlinelin train - --learner pa-regressor --model m --checkpoint-every 0")
    assert sh.err.count("set C=") == 2
    write("data", b"".join(lines).decode())
    sh("onlinelin train data --learner pa-regressor --model whole")
    assert_same_model("m", "whole")


@pytest.mark.skipif(sys.platform != "linux", reason="only there can the pipe be opened at once")
def test_sigterm_ends_the_wait_for_a_named_pipes_writer(sh):
    os.mkfifo("rows")
    terminate_after()
    sh("onlinelin train rows --model m", status=130)
    assert "nothing was saved" in sh.err


def test_predict_answers_in_lockstep_and_ends_quietly_when_its_reader_does(sh):
    write("data.csv", "size,kind\n" + "1,yes\n-1,no\n" * 9)
    sh("onlinelin train data.csv --model m")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-m", "onlinelin", "predict", "-", "--model", "m"]
    with subprocess.Popen(command, env=environment(), bufsize=0, **pipes) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        process.stdin.write(b"size\n")
        for line, answer in ((b"2\n", b"yes\n"), (b"-2\n", b"no\n")):
            process.stdin.write(line)
            assert process.stdout.readline() == answer
        process.stdout.close()
        process.stdin.write(b"2\n")
        assert process.wait() == -signal.SIGPIPE
        assert process.stderr.read() == b""
        watchdog.cancel()


def test_ctrl_c_while_the_libraries_load_is_quiet():
    program = """
import runpy, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, args: event == "import" and args[0] == "numpy" and signal.raise_signal(signal.SIGINT))
runpy.run_module("onlinelin", run_name="__main__")
"""
    done = python("-c", program, "--help", check=False)
    assert done.stderr == ""
    assert done.returncode == 130


def test_a_live_stream_that_is_stopped_twice_loses_nothing(sh):
    write("data", "0 1:1\n1 2:1\n" * 5)
    command = "onlinelin train {} --learner perceptron --classes 0,1 --model m"
    sh(command.format("data"))
    for _ in range(2):
        with live_pipe() as pipe:
            terminate_after(lambda: pipe.write(b"0 1:1\n1 2:2\n1 2:3\n"))
            sh(command.format("- --init m"), status=130)
    assert ol.load("m.checkpoint").n_seen == 16
