"""From a file to a trained model, a ranking or predictions, as the commands do it.

Nothing here prints, or handles a signal. Each command's options are keywords, with _ for -: the fields of
`onlinelin.io.Reading`, `Learning` and `Validation`.
"""

from onlinelin.training.answers import Predictions
from onlinelin.training.feed import Interrupted
from onlinelin.training.options import Learning, Validation
from onlinelin.training.predicting import predict
from onlinelin.training.preparing import Prepared, prepare
from onlinelin.training.ranking import Comparison, Entry, compare
from onlinelin.training.reporting import Progress
from onlinelin.training.running import Run, train
from onlinelin.training.warming import warm

__all__ = [
    "Comparison",
    "Entry",
    "Interrupted",
    "Learning",
    "Predictions",
    "Prepared",
    "Progress",
    "Run",
    "Validation",
    "compare",
    "predict",
    "prepare",
    "train",
    "warm",
]
