"""How a binary method serves K classes."""

from copy import copy
from typing import Any

import numpy as np

from calibkit._inputs.checks import count_classes
from calibkit._inputs.scores import in_blocks
from calibkit.basics.arrays import Floats, Ints, Weights, row_blocks
from calibkit.calibrators import cautions
from calibkit.calibrators.base import Calibrator
from calibkit.calibrators.fallback import Question, best_share, enough_of
from calibkit.calibrators.wild import EVERY_ROW, Rows, some


class OneVsAll(Calibrator):
    """A binary method, extended to K classes as in Guo et al. (2017). See chapter 10.

    Class k gets a map of its own, fitted to "is the label k?". A row's K answers are then divided
    by their sum. If all K are 0, the row keeps its uncalibrated probabilities. For two classes
    there is one map, for class 1.

    A map that few rows have taught can be worse than none. So, except in the published forms,
    each answer keeps a share of the model's own probability, chosen on held-out validation rows.
    A class with no row at all keeps its uncalibrated probability, and the others share the rest.
    """

    unchanged_: list[float]  # that share, for each map
    absent_: list[int]  # the classes with no row
    _any_shape = False  # whether one map can both rise and fall

    def _features(self, scores: Floats) -> Floats:
        """What each class's map takes, in the shape of the scores."""
        raise NotImplementedError

    def _as_probability(self, feature: Floats) -> Floats:
        """The model's own probability, from one class's feature."""
        raise NotImplementedError

    def _falls_back(self) -> bool:
        """Whether the answers may keep a share of the model's own probability."""
        return not self._is_published()

    def _fit_one(self, feature: Floats, positive: Ints, weights: Weights) -> dict[str, Any]:
        """Fit one map. Each entry is stored in the attribute of that name, as one item a map."""
        raise NotImplementedError

    def _predict_one(self, feature: Floats, k: int) -> Floats:
        raise NotImplementedError

    def _fit(self, scores: Floats, labels: Ints, weights: Weights) -> None:
        features, masked = in_blocks(self._features, scores, order="F"), self._masked(scores)
        absent = np.flatnonzero(np.bincount(labels, minlength=count_classes(scores)) == 0)
        self.absent_ = [] if self._is_published() else absent.tolist()
        cautions.check_classes(absent, count_classes(scores), self._is_published())
        cautions.check_signal(features, labels, weights, any_shape=self._any_shape)
        cautions.check_for_errors(self._logits, scores, labels)

        def question(k: int) -> Question:
            feature = features if scores.ndim == 1 else features[:, k]
            # A masked row says nothing about its class, unless there are no others to learn from.
            rows: Rows = EVERY_ROW
            if 0 < np.count_nonzero(masked[:, k]) < len(labels):
                rows = ~masked[:, k]
            return Question(feature[rows], (labels[rows] == k).astype(np.intp), some(weights, rows))

        classes = [1] if scores.ndim == 1 else range(scores.shape[1])
        self._store([self._fit_one(*question(k)) for k in classes])
        share = 0.0
        if self._falls_back():
            present = [k for k in classes if k not in self.absent_]
            questions = map(question, enough_of(present, len(labels)))
            share = best_share(questions, self._fit_and_predict, self._as_probability)
        self.unchanged_ = [share] * len(classes)

    def _store(self, maps: list[dict[str, Any]]) -> None:
        for name in maps[0]:
            setattr(self, name, [one[name] for one in maps])

    def _fit_and_predict(self, seen: Question, feature: Floats) -> Floats:
        """The answers of a map fitted to those rows. This calibrator is left as it is."""
        trial = copy(self)
        trial._store([self._fit_one(*seen)])
        return trial._predict_one(feature, 0)

    def _answer(self, feature: Floats, k: int) -> Floats:
        mapped, share = self._predict_one(feature, k), self.unchanged_[k]
        if share == 0:
            return mapped
        return (1 - share) * mapped + share * self._as_probability(feature)

    def _predict(self, scores: Floats) -> Floats:
        features = in_blocks(self._features, scores)
        if scores.ndim == 1:
            positive = self._answer(features, 0)
            probs = np.column_stack([1 - positive, positive])
        else:
            probs = features.astype(np.float64, copy=False)  # each answer takes its feature's place
            for k in range(scores.shape[1]):
                probs[:, k] = self._answer(features[:, k].copy(), k)
        probs[:, self.absent_] = 0
        probs[self._masked(scores)] = 0
        nothing = probs.sum(axis=1) == 0
        if nothing.any():
            probs[nothing] = self._probs(scores[nothing])
        probs /= probs.sum(axis=1, keepdims=True)
        if self.absent_:
            for rows in row_blocks(scores):
                probs[rows] = self._with_absent_classes(probs[rows], scores[rows])
        return probs

    def _with_absent_classes(self, probs: Floats, scores: Floats) -> Floats:
        """Give the classes that validation lacked their uncalibrated probabilities back."""
        # A thousandth is spread evenly, since the uncalibrated probability may be 0.
        before = self._probs(scores).astype(np.float64) + 0.001 / count_classes(scores)
        before[self._masked(scores)] = 0
        before /= before.sum(axis=1, keepdims=True)
        if scores.ndim == 1:  # then the one map has learnt nothing
            return before
        kept = before * np.isin(np.arange(scores.shape[1]), self.absent_)
        return np.asarray(kept + probs * (before - kept).sum(axis=1, keepdims=True))
