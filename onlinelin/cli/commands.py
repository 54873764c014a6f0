"""The commands, gathered into one program."""

from onlinelin.cli.compare import compare
from onlinelin.cli.console import new_app
from onlinelin.cli.inspect import inspect
from onlinelin.cli.predict import predict
from onlinelin.cli.train import train
from onlinelin.cli.warm import warm

app = new_app("Train online learners on files and pipes, and use the models.")
for command in (train, predict, compare, inspect, warm):
    app.command()(command)
