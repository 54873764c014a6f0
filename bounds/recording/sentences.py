"""Record a structured Perceptron on tagged sentences."""

from collections.abc import Sequence
from typing import cast

import numpy as np

import onlinelin as ol
from bounds.geometry.rows import Floats
from bounds.geometry.sentences import Sentence, Sentences, Tagging
from bounds.inputs import as_importance
from bounds.recording.path import Recorder
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable, Request, Settings


def record(given: ol.StructuredPerceptron, request: Request) -> Run:
    """Train a fresh copy, and return the record. A round is a sentence."""
    X = cast(Sequence[Sentence], request.X)
    y = cast(Sequence[Tagging], request.y)
    survey = ol.StructuredPerceptron(average=False, classes=given.parameters["classes"])
    survey.learn_many(X, y)  # refuses bad input, and lists the names and tags
    if len(survey.classes) < 2 or not all(map(len, X)):
        raise NotApplicable("it needs at least two tags, and no empty sentence")
    problem = Sentences(X, y, survey.feature_names, survey.classes)
    importance = as_importance(request.weight, problem.n)

    learner = given.fresh(classes=survey.classes)
    recorder = Recorder(np.zeros(problem.width)) if request.audit else None
    columns: list[int] = []
    leads = []
    for _ in range(request.epochs):
        for sentence, tags, weight in zip(X, y, importance.tolist(), strict=True):
            leads.append(learner.learn_many([sentence], [tags], weight=weight).scores[0])
            if recorder and not recorder.is_full:
                if learner.width > len(columns):
                    columns += [problem.column_of[name] for name in learner.feature_names[len(columns) :]]
                recorder.add(_weights(learner, problem, columns))
    margins = np.array(leads)
    settings = Settings(learner, request.keywords)
    path = recorder.path() if recorder else None
    return Run(problem, settings, "structured", margins, margins, np.tile(importance, request.epochs), path)


def _weights(learner: ol.StructuredPerceptron, problem: Sentences, columns: list[int]) -> Floats:
    """The learner's weights as a vector of the problem, in which its features have these places."""
    table = np.zeros((problem.width // problem.n_tags, problem.n_tags))
    table[columns] = learner.weights.T
    table[-problem.n_tags :] = learner.transitions
    return table.ravel()
