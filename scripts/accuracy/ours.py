"""`Auto` behind the peers' pair of verbs. It gets the raw rows, and is told the classes as they are."""

from typing import Any

import onlinelin as ol
from accuracy.streams import Stream
from onlinelin.features import Pipeline, Table


class Ours:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        learner = ol.Auto(classes=range(stream.n_classes)) if stream.n_classes else ol.AutoRegressor()
        categorical = stream.source.categorical
        self.model = Pipeline(Table(categorical), learner) if categorical else learner

    def predict(self, t: int) -> Any:
        row = self.stream.rows[t]
        if not self.stream.n_classes:
            return self.model.predict_one(row)
        return list(self.model.predict_proba_one(row).values())

    def learn(self, t: int) -> None:
        self.model.learn_one(self.stream.rows[t], self.stream.y[t].item())
