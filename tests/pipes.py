"""Pipes into this process's standard input."""

import os
import sys
import threading
import time
from contextlib import contextmanager, suppress

PATIENCE = 20
"""Seconds after which a test gives up on what should come at once. They allow for compiling on a busy machine."""


@contextmanager
def as_stdin(file):
    usual = sys.stdin
    sys.stdin = file
    try:
        with file:
            yield
    finally:
        sys.stdin = usual


@contextmanager
def piped(content):
    """Send all this down standard input, and close it."""
    reading, writing = os.pipe()

    def send():
        with suppress(BrokenPipeError), open(writing, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)

    with as_stdin(open(reading)):
        threading.Thread(target=send, daemon=True).start()
        yield


@contextmanager
def live_pipe():
    """Give the writing end of standard input. If the reader waits for its end, it is closed, and the test fails."""
    reading, writing = os.pipe()
    with as_stdin(open(reading)), open(writing, "wb", buffering=0) as pipe:
        watchdog = threading.Timer(PATIENCE, pipe.close)
        watchdog.start()
        try:
            yield pipe
        finally:
            watchdog.cancel()
        assert not pipe.closed, "the reader waited for the end of the pipe"


def wait_until(condition):
    """Return whether the condition came true in time."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True
