"""The three methods that learn a step function: histogram binning, isotonic regression, BBQ."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import expit, gammaln, softmax

from calibkit._inputs.checks import check_choice, check_number, check_size
from calibkit._inputs.scores import halfway, log_odds
from calibkit.basics.arrays import Floats, Ints, Weights
from calibkit.calibrators.base import Inputs
from calibkit.calibrators.evidence import imaginary_row
from calibkit.calibrators.one_vs_all import OneVsAll
from calibkit.measuring.binning import BinsLike, Strategy, bin_forecasts, bin_index

MOST_STORED_BINS = 10**7  # of a histogram, over all its classes
MOST_TRIED_BINS = 10**7  # of BBQ, over all the binnings of one class
PUBLISHED_SPREAD = 10.0


class StepFunction(OneVsAll):
    """Map k gives `values_[k][m]` to a probability in (`edges_[k][m]`, `edges_[k][m + 1]`].

    Log-odds of 40 and 50 both round to a probability of 1. So a method that cuts the scores by
    their order, if it is given logits, works on log-odds and keeps its cuts as such in `cuts_`.
    """

    edges_: list[Floats]
    values_: list[Floats]
    cuts_: list[Floats]
    on_log_odds_: bool
    _any_shape = True
    _slack = 1e-13  # for a score that was an edge, until 0.7 came back as 0.7000000000000001

    def _by_order(self) -> bool:
        return True

    def _fit(self, scores: Floats, labels: Ints, weights: Weights) -> None:
        self.on_log_odds_ = self.inputs == "logits" and self._by_order()
        super()._fit(scores, labels, weights)

    def _features(self, scores: Floats) -> Floats:
        if self.on_log_odds_:
            return log_odds(scores).clip(-1e200, 1e200)
        return self._probs(scores)[:, 1] if scores.ndim == 1 else self._probs(scores)

    def _as_probability(self, feature: Floats) -> Floats:
        return np.asarray(expit(feature)) if self.on_log_odds_ else feature.astype(np.float64)

    def _edges(self, cuts: Floats) -> Floats:
        """Cuts between features as probabilities, from 0 to 1."""
        return np.concatenate([[0.0], expit(cuts) if self.on_log_odds_ else cuts, [1.0]])

    def _steps(self, cuts: Floats, values: Floats) -> dict[str, Any]:
        steps = {"edges_": self._edges(cuts), "values_": values}
        return steps | {"cuts_": cuts} if self.on_log_odds_ else steps

    def _predict_one(self, feature: Floats, k: int) -> Floats:
        if self.on_log_odds_:
            return self.values_[k][np.searchsorted(self.cuts_[k], feature)]
        edges = self.edges_[k] + self._slack * np.minimum(self.edges_[k], 1 - self.edges_[k])
        return self.values_[k][bin_index(feature, edges, exact=self._by_order())]


def tally(feature: Floats, positive: Ints, weights: Weights) -> tuple[Floats, Any, Any]:
    """The distinct scores in rising order, and the numbers of rows and of positives at each."""
    if weights is None:  # sorting is much quicker than finding the order
        scores, rows = np.unique(feature, return_counts=True)
        places = np.searchsorted(scores, np.sort(feature[positive == 1]))
        return scores, rows, np.bincount(places, minlength=len(scores))
    scores, places = np.unique(feature, return_inverse=True)
    return scores, np.bincount(places, weights), np.bincount(places, weights * positive)


class HistogramBinning(StepFunction):
    """Replace a probability by the share of positives among the validation rows in its bin.

    q(p) = positives / rows in the bin of p, which is the value with the least squared error.
    A bin that validation left empty returns its midpoint. With K classes it goes one-vs-all.
    See chapter 6.

    A share of 0 would rule a class out for ever. So by default each bin also holds one imaginary
    row, which is positive to the degree of the bin's midpoint:
    q(p) = (positives + midpoint) / (rows + 1). Bins of equal count take the share of positives
    among all the rows in place of their midpoints. A thin or wide bin can still be worse than p
    itself, so the answer is (1 - u) q(p) + u p, with the u that cross-validation prefers.

    Parameters
    ----------
    bins : int or array
        The number of bins, or their edges from 0 to 1. All the classes together can have at most
        10 million.
    strategy : "uniform" or "quantile"
        Bins of equal width, or of equal count.
    smoothing : float
        The number of imaginary rows in each bin. 0 is the published method, with u = 0 too.
    inputs : "logits" or "probs"
        What the scores are. It is always probabilities that are binned.

    Attributes
    ----------
    edges_, values_ : lists of arrays
        The bins and their outputs: one item a class, or one in all for two classes.
    unchanged_ : list of float
        u, likewise. It is the same for every class, and at most 0.95.

    Examples
    --------
    >>> p, y = [0.1, 0.3, 0.8, 0.9], [0, 0, 0, 1]
    >>> ck.HistogramBinning(bins=2, smoothing=0, inputs="probs").fit(p, y).values_[0]
    array([0. , 0.5])
    >>> ck.HistogramBinning(bins=2, inputs="probs").fit(p, y).values_[0].round(3)
    array([0.083, 0.583])
    """

    def __init__(
        self,
        bins: BinsLike = 15,
        strategy: Strategy = "uniform",
        *,
        smoothing: float = 1.0,
        inputs: Inputs = "logits",
    ) -> None:
        super().__init__(inputs=inputs)
        self.bins = bins
        self.strategy = strategy
        self.smoothing = smoothing

    def _is_published(self) -> bool:
        return self.smoothing == 0

    def _by_order(self) -> bool:
        return self.strategy == "quantile"

    def _fit_one(self, feature: Floats, positive: Ints, weights: Weights) -> dict[str, Any]:
        table = bin_forecasts(feature, positive, self.bins, self.strategy, weights)
        check_size(len(table.size) * self.n_columns_, MOST_STORED_BINS, "bins", "Ask for fewer.")
        cuts = table.upper[:-1]
        values = np.where(table.size > 0, table.accuracy, (table.lower + table.upper) / 2)
        imaginary = check_number(self.smoothing, "smoothing") * imaginary_row(positive, weights)
        if imaginary > 0:
            if self._by_order():  # such a bin can be so narrow that its midpoint is all but 0
                guess = (values @ table.size + imaginary / 2) / (table.size.sum() + imaginary)
            else:
                guess = (table.lower + table.upper) / 2
            values = (values * table.size + imaginary * guess) / (table.size + imaginary)
        return self._steps(cuts, values)


class IsotonicCalibration(StepFunction):
    """The non-decreasing step function with the least squared error on the validation set.

    It minimises sum((q(p) - y)^2) over all q that never fall, and so needs only the order of the
    scores. With K classes it goes one-vs-all. See chapter 7.

    Its first step is nearly always at 0, which would rule a class out for ever. So by default each
    step is given one imaginary row, half of it positive, and has the height
    (positives + 1/2) / (rows + 1). Steps that this puts out of order are pooled again. Steps
    from a few rows can still be worse than p itself, so the answer is (1 - u) q(p) + u p, with the
    u that cross-validation prefers.

    Without those it equals scikit-learn's `IsotonicRegression` at every validation score. Between
    two steps, where scikit-learn draws a ramp, it jumps half-way: in probability, or for binary
    logits in log-odds, so that their scale cannot matter.

    Parameters
    ----------
    smoothing : float
        The number of imaginary rows in each step. 0 is the published method, with u = 0 too.
    inputs : "logits" or "probs"
        What the scores are.

    Attributes
    ----------
    edges_, values_ : lists of arrays
        The steps and their heights: one item a class, or one in all for two classes.
    unchanged_ : list of float
        u, likewise. It is the same for every class, and at most 0.95.

    Examples
    --------
    >>> p, y = [0.1, 0.4, 0.6, 0.9], [0, 1, 0, 1]
    >>> cal = ck.IsotonicCalibration(smoothing=0, inputs="probs").fit(p, y)
    >>> cal.edges_[0], cal.values_[0]
    (array([0.  , 0.25, 0.75, 1.  ]), array([0. , 0.5, 1. ]))
    >>> ck.IsotonicCalibration(inputs="probs").fit(p, y).values_[0]
    array([0.25, 0.5 , 0.75])
    """

    _any_shape = False
    _slack = 0.0  # its edges lie between the scores

    def __init__(self, *, smoothing: float = 1.0, inputs: Inputs = "logits") -> None:
        super().__init__(inputs=inputs)
        self.smoothing = smoothing

    def _is_published(self) -> bool:
        return self.smoothing == 0

    def _fit_one(self, feature: Floats, positive: Ints, weights: Weights) -> dict[str, Any]:
        scores, rows, positives = tally(feature, positive, weights)  # equal scores, equal outputs
        starts, heights = rising_steps(positives, rows)
        imaginary = check_number(self.smoothing, "smoothing") * imaginary_row(positive, weights)
        if imaginary > 0:
            positives, rows = np.add.reduceat(positives, starts), np.add.reduceat(rows, starts)
            kept, heights = rising_steps(positives + imaginary / 2, rows + imaginary)
            starts = starts[kept]

        below, above = scores[starts[1:] - 1], scores[starts[1:]]
        if self.on_log_odds_ and self.n_columns_ > 1:
            middle = halfway(below, above)
        else:
            middle = (below + above) / 2
        cuts = np.where(middle < above, middle, below)  # neighbouring floats have no half-way
        return self._steps(cuts, heights)


def rising_steps(positives: Floats, rows: Floats) -> tuple[Ints, Floats]:
    """Pool neighbouring groups until their shares rise: each step's first group, and its height."""
    fit = isotonic_regression(positives / rows, weights=rows)
    starts = fit.blocks[:-1]
    starts = starts[np.diff(fit.x[starts], prepend=-1) > 0]  # SciPy may part equal neighbours
    return starts, fit.x[starts].clip(0, 1)


def numbers_of_bins(n: int, spread: float) -> Ints:
    """Every whole number from n^(1/3) / spread to n^(1/3) * spread, and at most n."""
    root = round(n ** (1 / 3), 9)  # rounded, so that a perfect cube has a whole root
    fewest = max(1, int(np.ceil(root / spread)))
    most = max(fewest, int(min(n, root * spread)))
    advice = "Lower spread, or use fewer rows."
    check_size((fewest + most) * (most - fewest + 1) // 2, MOST_TRIED_BINS, "bins", advice)
    return np.arange(fewest, most + 1)


def all_bins(seen: Floats, counts: Ints) -> tuple[Ints, Ints, Ints]:
    """The bins of all the equal-count binnings in one list, so that no loop is needed.

    The first j distinct scores hold seen[j] rows. Bin i belongs to binning model[i], and holds
    the distinct scores from start[i] up to end[i].
    """
    model = np.repeat(np.arange(len(counts)), counts)
    position = np.arange(len(model)) - (counts.cumsum() - counts)[model] + 1  # 1, 2, ... in each
    due = position / counts[model] * seen[-1] * (1 - 1e-12)  # reached, however it was rounded
    untied = np.array_equal(seen, np.arange(len(seen)))  # then there is no need to search
    end = np.ceil(due).astype(np.intp) if untied else np.searchsorted(seen, due)
    end[position == counts[model]] = len(seen) - 1
    start = np.where(position == 1, 0, np.roll(end, 1))
    filled = end > start  # equal scores share a bin, which leaves others empty
    return model[filled], start[filled], end[filled]


def log_rise(a: Floats, count: Floats) -> Floats:
    """log of a (a + 1) ... (a + count - 1), which is Gamma(a + count) / Gamma(a)."""
    runs = np.flatnonzero(np.diff(a, prepend=0))  # gammaln is slow, and neighbours often share a
    return np.asarray(gammaln(a + count) - gammaln(a[runs]).repeat(np.diff(runs, append=len(a))))


class BBQ(StepFunction):
    """Bayesian binning into quantiles (Naeini et al. 2015): an average of equal-count binnings.

    A bin answers (alpha + positives) / (alpha + beta + rows), under a Beta(alpha, beta) prior
    whose mean is the bin's midpoint, kept within [0.005, 0.995] as in its author's code. Each
    binning is weighted by its marginal likelihood. With K classes it goes one-vs-all.
    See chapter 8.

    Parameters
    ----------
    spread : float or "auto"
        C in the paper. With N rows, every number of bins from N^(1/3) / C to C N^(1/3) is tried.
        That can come to at most 10 million bins, which 10 reaches at 89 million rows. "auto" is
        the published 10, with one safeguard. Bins blur a rare class, so the answer keeps a share
        of the model's own probability: the share that cross-validation prefers.
    prior_strength : float
        N' in the paper: the number of imaginary rows in the prior.
    prior : "shared" or "per_bin"
        A binning's bins share those rows, as the paper has it, or each bin gets them all, as in
        its author's code.
    inputs : "logits" or "probs"
        What the scores are.

    Attributes
    ----------
    bin_counts_, weights_ : lists of arrays
        The numbers of bins that were tried, and the weight of each: one item a class, or one
        in all for two classes.
    edges_, values_ : lists of arrays
        The binnings' average, which is itself a step function.
    unchanged_ : list of float
        The share of the model's own probability beside that average. It is the same for every
        class, and at most 0.95.

    Examples
    --------
    >>> cal = ck.BBQ(inputs="probs").fit([0.1, 0.6, 0.7, 0.9], [0, 0, 1, 1])
    >>> cal.bin_counts_[0], cal.predict([0.2, 0.8])
    (array([1, 2, 3, 4]), array([0, 1]))
    """

    def __init__(
        self,
        spread: float | Literal["auto"] = "auto",
        prior_strength: float = 2.0,
        *,
        prior: Literal["shared", "per_bin"] = "shared",
        inputs: Inputs = "logits",
    ) -> None:
        super().__init__(inputs=inputs)
        self.spread = spread
        self.prior_strength = prior_strength
        self.prior = prior

    def _falls_back(self) -> bool:
        return self.spread == "auto"

    def _fit_one(self, feature: Floats, positive: Ints, weights: Weights) -> dict[str, Any]:
        strength = check_number(self.prior_strength, "prior_strength", least=1e-6)
        shared = check_choice(self.prior, "prior", "shared", "per_bin") == "shared"
        if weights is not None:  # so that a row of the prior has weight 1
            weights = weights / imaginary_row(positive, weights)
        scores, rows_at, positives_at = tally(feature, positive, weights)
        seen, hits = np.append(0, rows_at.cumsum()), np.append(0, positives_at.cumsum())
        spread = PUBLISHED_SPREAD if self.spread == "auto" else self.spread
        counts = numbers_of_bins(len(feature), check_number(spread, "spread", least=1))
        model, start, end = all_bins(seen, counts)

        rows, positives = seen[end] - seen[start], hits[end] - hits[start]
        edge = self._edges(scores[:-1])
        # A prior mean of 1e-300 would make one positive cost 690 nats, and rule its binning out.
        midpoint = ((edge[start] + edge[end]) / 2).clip(0.005, 0.995)
        prior_rows = strength / (np.bincount(model)[model] if shared else np.ones(len(model)))
        alpha, beta = prior_rows * midpoint, prior_rows * (1 - midpoint)
        evidence = log_rise(beta, rows - positives) - log_rise(prior_rows, rows)
        some = positives > 0  # for the rest, which is most bins, the next term is 0
        evidence[some] += log_rise(alpha[some], positives[some])
        belief = softmax(np.bincount(model, evidence))

        # Each bin adds its weighted posterior mean to the stretch of scores that it covers.
        share = belief[model] * (alpha + positives) / (prior_rows + rows)
        curve = np.cumsum(np.bincount(start, share, len(seen)) - np.bincount(end, share, len(seen)))
        steps = np.flatnonzero(np.bincount(start[belief[model] > 1e-12]))
        values = curve[steps].clip(1e-15, 1 - 1e-15)  # a posterior mean is never 0 or 1
        tried = {"bin_counts_": counts, "weights_": belief}
        return self._steps(scores[steps[1:] - 1], values) | tried
