"""Every result in the keys of the exam and the resit, found again by another route.

Each function below has the name of a question's own, and sees only what that question prints.
It counts rows, searches or calls calibkit, where the key has a formula.
"""

import re
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import approx_fprime, brentq, minimize_scalar
from scipy.special import expit, logit
from scipy.stats import binom, binomtest, entropy, halfnorm, norm
from sklearn.isotonic import IsotonicRegression

import calibkit as ck
from course.exam import bank

UNSEEN = [question for kind in bank.kinds() for question in kind.unseen]
each_question = pytest.mark.parametrize("question", UNSEEN, ids=lambda question: question.title)
pytestmark = pytest.mark.filterwarnings("ignore::calibkit.CalibrationWarning")


def rows(scores, counts, rates):
    """A score and a label for each case, from groups with those shares of positives."""
    counts = np.rint(counts).astype(int)
    labels = [np.arange(n) < round(n * rate) for n, rate in zip(counts, rates)]
    return np.repeat(scores, counts), np.concatenate(labels).astype(int)


def root(function, low=1e-9, high=1 - 1e-9):
    return brentq(function, low, high, xtol=1e-12)


def softmax(logits):
    return ck.softmax(np.array([logits], dtype=float))[0]


def bayes(prior, likelihood):
    return softmax(np.log(prior) + np.log(likelihood))


def mean_loss(said, rate):
    return ck.nll(*rows([said], [100], [rate]))


def two_wards(q):
    accuracy = rows([0, 0], [q.first, q.second], [q.high, q.low])[1].mean()
    said, right = rows([q.said], [1000], [q.low])
    return dict(
        accuracy=accuracy,
        excess=q.said - accuracy,
        direction="overconfident" if q.said > accuracy else "underconfident",
        share=root(lambda w: w * q.high + (1 - w) * q.low - q.said),
        extra=1000 * ck.ece(said, right),
    )


def a_day(q):
    said = np.repeat(q.said, q.letters.astype(int))
    return dict(
        promised=np.sum(1 - said),
        excess=100 * ck.ece(said, np.arange(len(said)) >= q.made, bins=1),
        fails=binom.sf(0, q.taken, 1 - q.said.max()),
    )


def logits_to_promise(q):
    promised = binom.mean(q.pictures, 1 - q.wanted)
    return dict(
        odds=np.exp(logit(softmax([q.top, *q.rest]).max())),
        needed=root(lambda z: softmax([z, *q.rest])[0] - q.wanted, 2, 20),
        promised=promised,
        factor=q.wrong / promised,
    )


def smudged_table(q):
    missing = root(lambda x: np.average([*q.legible, x], weights=q.counts) - q.overall)
    data = rows(q.said, q.counts, [*q.legible, missing])
    modest = "low" if q.legible[0] > q.said[0] else "middle"
    return dict(missing=missing, ece=ck.ece(*data), lumped=ck.ece(*data, bins=1), modest=modest)


def two_diagrams(q):
    data = rows(q.said, q.counts, q.ill)
    said, right = ck.top_label(*data)
    direction = "low" if np.all(q.said < q.ill) else "high"
    top = ck.ece(said, right, 10)
    return dict(ece=ck.ece(*data, 10), accuracy=np.mean(right), top=top, direction=direction)


def coarser_bins(q):
    said, right = rows(q.figure.middles / 100, 100 * q.figure.counts, q.figure.accuracy / 100)
    halves = said < q.edge / 100, said > q.edge / 100
    return dict(
        error=1 - right.mean(),
        accuracy=[right[half].mean() for half in halves],
        said=[said[half].mean() for half in halves],
        ece=sum(half.mean() * ck.ece(said[half], right[half], bins=1) for half in halves),
    )


def two_forecasters(q):
    brier, lazy = ck.brier(q.said, q.rain), ck.brier(np.full(5, q.rain.mean()), q.rain)
    better = "first" if brier < lazy else "lazy one"
    return dict(brier=brier, nll=ck.nll(q.said, q.rain), difference=lazy - brier, better=better)


def three_illnesses(q):
    rest = 1 - q.said[0]
    return dict(
        nll=ck.nll([q.said], [0]),
        brier=ck.brier([q.said], [0]),
        least=min(ck.brier([[q.said[0], x, rest - x]], [0]) for x in np.linspace(0, rest, 11)),
        expected=entropy(q.true) + entropy(q.true, q.said),
    )


def one_more_email(q):
    def rise(mean, cost):
        return np.mean([mean] * int(q.n) + [cost]) / mean - 1

    return dict(
        nll_rise=rise(q.nll, ck.nll([10.0**-q.power], [1])),
        brier_rise=rise(q.brier, ck.brier([10.0**-q.power], [1])),
        doubling=root(lambda k: rise(q.nll, -np.log(10.0**-k)) - 1, 1, 200),
    )


def evidence_of_width(q):
    excess = q.said - (100 - q.error)
    fair = np.ptp(excess[q.train < 5])
    verdict = "Yes" if fair > q.spread else "No"
    return dict(excess=excess, claimed=np.ptp(excess), fair=fair, verdict=verdict)


def error_and_doubt(q):
    ece = [ck.ece(*rows([1 - d], [1000], [1 - e])) for d, e in zip(q.doubt, q.error)]
    needed = root(lambda doubt: (1 - doubt) - (1 - q.error[1]) - ece[0])
    return dict(ece=ece, factor=q.error[1] / q.doubt[1], needed=needed, growth=needed / q.doubt[1])


def price_on_weight(q):
    def trained(decay):
        return minimize_scalar(lambda w: np.logaddexp(0, -w) + decay * w**2 / 2).x

    decay, right = (root(lambda d, p=p: expit(trained(d)) - p, 1e-4) for p in (q.said, q.accuracy))
    return dict(weight=trained(decay), decay=decay, factor=right / decay)


def which_epoch(q):
    usual, best = q.raw.argmin(), q.scaled.argmin()
    mistakes = q.pictures * q.error
    assert usual == 0
    return dict(
        best=("20", "60", "180")[best],
        extra=mistakes[usual] - mistakes[best],
        scale=(q.raw[2] - q.scaled[2]) / q.raw[2],
    )


def growing_logits(q):
    said = expit([q.margin, q.margin * q.factor])
    far = root(lambda m: np.logaddexp(0, -m) + q.error * m - q.level, 3, 100)
    return dict(
        train=[mean_loss(p, 1) for p in said],
        test=[mean_loss(p, 1 - q.error) for p in said],
        reached=far,
    )


def cost_of_mistakes(q):
    def excess(right, wrong, error):
        return np.average([right, wrong], weights=[1 - error, error]) - q.nll

    wrong = root(lambda loss: excess(q.right, loss, q.error), 0, 50)
    return dict(
        wrong=wrong,
        one_in=1 / root(lambda p: ck.nll([p], [1]) - wrong),
        break_even=root(lambda error: excess(q.right_before, q.wrong_before, error)),
    )


def thin_bin(q):
    data = rows([0.05, q.middle], [5, q.n], [0, 1])
    smoothed = ck.HistogramBinning(10, inputs="probs").fit(*data).values_[0][int(10 * q.middle)]
    chance = binom.pmf(q.n, q.n, q.rate)
    return dict(chance=chance, smoothed=smoothed, nll=mean_loss(smoothed, q.rate))


def pooling_groups(q):
    grades, labels = rows([1, 2, 3, 4], q.counts, q.rates)
    fitted, own = IsotonicRegression().fit_transform(grades, labels), q.rates[grades - 1]
    moved = ~np.isclose(fitted, own)
    return dict(
        pooled=" and ".join(map(str, np.unique(grades[moved]))),
        risk=fitted[moved].mean(),
        loss=len(labels) * (ck.brier(fitted, labels) - ck.brier(own, labels)),
        ties=np.sum((fitted[:, None] == fitted) & (grades[:, None] < grades)),
    )


def one_bin_or_two(q):
    said, labels = rows(q.rates, [100, 100], q.rates)
    bias = ck.brier(np.full(200, labels.mean()), labels) - ck.brier(said, labels)
    variance = np.mean(binom.var(q.n // 2, q.rates)) / (q.n / 2) ** 2
    pooled = np.sum(binom.var(q.n // 2, q.rates)) / q.n**2
    return dict(
        bias=bias,
        variance=variance,
        level=root(lambda n: bias + (pooled - variance) * q.n / n, 1, 1e4),
        choice="one bin" if bias + pooled < variance else "a bin each",
    )


def fitted_line(calibrator):
    def risk(z):
        return calibrator.predict_proba(np.array([z], dtype=float))[0, 1]

    return risk, dict(a=logit(risk(1)) - logit(risk(0)), b=logit(risk(0)))


def two_points(q):
    data = rows(q.margins, [100, 100], q.rates)
    risk, line = fitted_line(ck.PlattScaling(smooth_targets=False).fit(*data))
    return dict(line, risk=risk(q.new), needed=root(lambda z: risk(z) - q.wanted, 0, 30))


def platts_targets(q):
    data = rows([q.z, -q.z], [q.positives, q.negatives], [1, 0])
    risk, line = fitted_line(ck.PlattScaling().fit(*data))
    return dict(line, risk=risk(q.new), nll=ck.nll(expit(data[0]), data[1]))


def first_step(q):
    def loss(line):
        return ck.nll(expit(line[0] * q.z + line[1]), q.y)

    slope_a, slope_b = approx_fprime([1.0, 0.0], loss)
    (culprit,) = q.z[(q.z > 0) != q.y]
    slopes = dict(slope_a=slope_a, slope_b=slope_b)
    return dict(slopes, nll=loss([1, 0]), a=1 - q.rate * slope_a, culprit=f"{culprit:g}")


def lost_temperature(q):
    def scaled(probs, t):
        return np.power(probs, 1 / t) / np.power(probs, 1 / t).sum()

    t = root(lambda t: np.divide(*scaled(q.said, t)[:2]) - q.ratio, 0.2, 20)
    return dict(t=t, scaled=scaled(q.said, t), other=np.divide(*scaled([20, 1], t)))


def ensemble(q):
    return dict(
        scaled_first=np.mean([softmax([0, z / q.own])[1] for z in q.z]),
        scaled_last=bayes(*(softmax([0, z / q.joint / 2]) for z in q.z))[1],
    )


def optimiser(q):
    logits = np.column_stack([np.zeros(3), q.z])
    probs = ck.softmax(logits / q.t)
    lower_above = ck.nll(ck.softmax(logits / (q.t + 0.001)), q.y) < ck.nll(probs, q.y)
    return dict(
        true=logits[range(3), q.y].mean(),
        expected=np.sum(probs * logits) / 3,
        verdict="Up" if lower_above else "Down",
        nll=ck.nll(probs, q.y),
    )


def budget(q):
    def losses(n):
        parameters = np.array([1, q.classes + q.classes, q.classes * (q.classes + 1)])
        return parameters / 2 / n - [0, q.vector_gain, q.matrix_gain]

    return dict(
        net=losses(q.n)[0] - losses(q.n)[1:],
        choice=("temperature", "vector", "matrix")[losses(q.n).argmin()],
        needed=root(lambda n: losses(n)[2] - losses(n)[1], 1, 1e7),
    )


def paired(q):
    def interval(n):
        return norm(q.mean, q.spread / n**0.5).ppf(norm.cdf([-2, 2]))

    low, high = interval(q.n)
    winner = "vector scaling" if low > 0 else "the temperature" if high < 0 else "neither"
    needed = root(lambda n: interval(n).prod(), 1, 1e7)
    return dict(ends=[low, high], verdict=winner, needed=needed)


def vector_by_hand(q):
    def scaled(z):
        return softmax(np.diag(q.w) @ z + q.b)

    return dict(
        scaled=scaled(q.z),
        fall=ck.nll([softmax(q.z)], [1]) - ck.nll([scaled(q.z)], [1]),
        needed=root(lambda a: np.subtract(*scaled([a, *q.z[1:]])[:2]), 0, 30),
    )


def two_floors(q):
    spreads = [binom.std(q.n, q.p) / q.n * bins**0.5 for bins in (q.fine, q.coarse)]
    floors = halfnorm.mean(scale=spreads) * 0.8 / halfnorm.mean()
    return dict(floors=floors, difference=np.ptp(floors))


def three_parts(q):
    own, right = rows(
        [q.clear, q.murky], [1000 * q.share, 1000 * (1 - q.share)], [q.clear, q.murky]
    )
    raw, calibrated = (ck.brier(np.full(1000, p), right) for p in (q.said, right.mean()))
    return dict(
        ece=ck.ece(np.full(1000, q.said), right),
        calibration=raw - calibrated,
        grouping=calibrated - ck.brier(own, right),
        chance=ck.brier(own, right),
        removable=1 - calibrated / raw,
    )


def frames(q):
    def errors(n):
        return n * (q.said - q.accuracy) / np.sqrt(n * binom.var(1, q.said))

    return dict(
        naive=errors(q.n),
        honest=errors(q.n / q.length),
        verdict="overconfident" if errors(q.n / q.length) > 2 else "cannot tell",
        needed=root(lambda n: errors(n / q.length) - 3, 1, 1e7),
    )


def unlabelled_share(q):
    new = root(lambda s: np.average([q.hit, q.false], weights=[s, 1 - s]) - q.flagged)

    def moved(p):
        return bayes([p, 1 - p], [new / q.old, (1 - new) / (1 - q.old)])

    return dict(new=new, factor=np.divide(*moved(0.5)), even=root(lambda p: moved(p)[0] - 0.5))


def fog(q):
    def month(share):
        return np.average([[q.clear] * 2, [q.said, q.right]], axis=0, weights=[1 - share, share])

    share = root(lambda s: month(s)[0] - q.seen)
    return dict(
        share=share,
        accuracy=month(share)[1],
        ratio=(q.clear - month(share)[1]) / (q.clear - q.seen),
        most=root(lambda s: np.subtract(*month(s)) - q.limit / 100),
    )


def none_of_these(q):
    known, strange = bayes([1 - q.share, q.share], [q.known, q.strange])
    return dict(
        answered=np.average([q.known, q.strange], weights=[1 - q.share, q.share]),
        wrong=1 - known * (1 - q.error),
        due=bayes([known, strange], [q.error, 1])[1],
    )


def net_benefit(q):
    miss = root(lambda cost: q.t * cost - (1 - q.t), 1, 100)

    def saved(caught, alarms):
        """The cost of doing nothing less this one, in misses for 1,000 patients."""
        return 1000 * (q.ill * miss - ((q.ill - caught) * miss + alarms)) / miss / q.n

    most = root(lambda alarms: saved(q.caught, alarms), q.alarms, q.n - q.ill)
    everyone = saved(q.ill, q.n - q.ill)
    return dict(ratio=miss, model=saved(q.caught, q.alarms), everyone=everyone, most=most)


def second_sensor(q):
    combined = bayes(q.camera, q.radar)
    return dict(
        combined=combined,
        brash=bayes(softmax(2 * np.log(q.camera)), q.radar)[0],
        cost=root(lambda cost: combined[0] * cost - combined[1:].sum(), 0, 1000),
    )


def three_actions(q):
    p = np.linspace(0, 1, 200_001)
    blind = np.minimum(q.ship * p, q.scrap * (1 - p))
    low, high = p[blind > q.inspect][[0, -1]]
    assert low > 0.01 and low < q.true < high
    lost = binom.mean(1000, q.true) * q.ship - 1000 * q.inspect
    return dict(low=low, high=high, lost=lost, dearest=blind.max())


def balanced(q):
    def real(p):
        return bayes([p, 1 - p], [1, q.one_in - 1])[0]

    lowest = expit(logit(q.said) / np.logspace(-2, 6)).min()
    return dict(
        offset=logit(real(0.5)),
        cutoff=root(lambda p: real(p) - q.t),
        risk=real(q.said),
        factor=lowest / real(q.said),
    )


def survey(q):
    weights, fatal = rows([q.fatal_weight, q.other_weight], [q.fatal, q.other], [1, 0])
    risk = np.average(fatal, weights=weights)
    noise = fatal.sum() ** -0.5
    return dict(risk=risk, ratio=risk / q.said, inflation=fatal.mean() / risk, noise=noise)


def slope_and_intercept(q):
    def real(p):
        return bayes([p**q.a, (1 - p) ** q.a], [1, np.exp(q.drop)])[0]

    fixed = root(lambda p: real(p) - p, 1e-6, 0.5)
    assert real(fixed / 2) > fixed / 2
    return dict(risk=real(q.said), fixed=fixed, patients=root(lambda n: n / q.one_in - 200, 1, 1e6))


def clean_record(q):
    test = binomtest(0, int(q.n), q.limit, alternative="less")
    return dict(
        luck=test.pvalue,
        verdict="Yes" if test.pvalue < 0.05 else "No",
        needed=np.argmax(binom.cdf(0, np.arange(1000), q.limit) < 0.05),
        supported=test.proportion_ci().high,
    )


def misses(q):
    flagged = root(lambda rate: q.cleared * q.error + (1 - q.cleared) * rate - q.base)
    lowest, second = binom.cdf([0, 1], q.n, 1 - q.recall)
    missed = bayes([q.cleared, 1 - q.cleared], [q.error, flagged])[0]
    return dict(missed=missed, lowest=lowest, second=second)


def left_off(q):
    def coverage(n):
        return min(kept / (n + 1) for kept in range(n + 2) if kept / (n + 1) > 1 - q.alpha - 1e-9)

    return dict(
        rare=root(lambda r: np.average([q.common, r], weights=[q.share, 1 - q.share]) - q.overall),
        own=coverage(int(q.n)),
        fewest=next(n for n in range(1, 100) if coverage(n) < 1),
    )


def printed(question):
    """Each name in the question, with how it is formatted."""
    asked = question.text.partition("<details>")[0]
    return dict(re.findall(r"<<(\w+)(?::\|?([^>]+))?>>", asked))


@each_question
def test_every_result_in_a_key_follows_from_what_the_question_prints(question):
    for seed in range(8):
        numbers = question.draw(np.random.default_rng(seed))
        given = {name: numbers[name] for name in printed(question)}
        found = globals()[question.draw.__name__](SimpleNamespace(**given))
        assert found.keys() >= question.answers(numbers).keys()
        for name, value in found.items():
            if isinstance(value, str):
                assert value in numbers[name], name
            else:
                assert numbers[name] == pytest.approx(value, rel=1e-3, abs=1e-6), name


@each_question
def test_a_question_prints_its_numbers_exactly(question):
    for seed, (name, spec) in product(range(30), printed(question).items()):
        values = question.draw(np.random.default_rng(seed))[name]
        for value in np.ravel(values) if spec else []:
            text = format(value, spec).replace(",", "")
            read = float(text[:-1]) / 100 if text.endswith("%") else float(text)
            assert read == pytest.approx(value, abs=1e-9), name
