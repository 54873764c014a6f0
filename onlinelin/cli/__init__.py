"""The `onlinelin` command."""

from onlinelin.cli import compare, inspect, predict, train
from onlinelin.cli.console import new_app, run

app = new_app("Train online learners on files and pipes, and use the models.")
for command in (train.train, predict.predict, compare.compare, inspect.inspect):
    app.command()(command)


def main() -> None:
    run(app, "onlinelin")
