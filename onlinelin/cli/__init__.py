"""The `onlinelin` command. It parses, calls `onlinelin.training`, and prints."""

import gc
import os
import signal


def main() -> None:
    """Run the command. Ctrl-C while its libraries load just ends it: there, it could surface as any error."""
    handler = signal.getsignal(signal.SIGINT)
    if handler is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda number, frame: os._exit(128 + number))
    gc.disable()  # importing leaves little garbage, and looking for it takes a tenth of the start-up
    from onlinelin.cli.commands import app
    from onlinelin.cli.console import run

    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGINT, handler)
    run(app, "onlinelin")
