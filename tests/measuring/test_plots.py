import io
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binom, binomtest

import calibkit as ck
from tests.simulated import rare

pytestmark = pytest.mark.filterwarnings("error")

# Confidence 0.6 and 0.7 with one right; 0.9 three times with all right.
PROBS = [[0.6, 0.4, 0], [0.3, 0.7, 0], [0.9, 0.1, 0], [0.9, 0.1, 0], [0.1, 0.9, 0]]
LABELS = [0, 0, 0, 0, 1]


def boxes(ax, label):
    """Each bar's left, right, start and end."""
    (bars,) = [bars for bars in ax.containers if bars.get_label() == label]
    return [
        (b.get_x(), b.get_x() + b.get_width(), b.get_y(), b.get_y() + b.get_height()) for b in bars
    ]


def interval(ax):
    """The ends of the upright line that was drawn last."""
    return ax.collections[-1].get_segments()[-1][:, 1]


def test_bars_reach_the_accuracy_and_gaps_the_mean_confidence():
    ax = ck.reliability_diagram(PROBS, LABELS, bins=4)
    assert_allclose(boxes(ax, "accuracy"), [(50, 75, 0, 50), (75, 100, 0, 100)])
    assert_allclose(boxes(ax, "gap"), [(50, 75, 50, 65), (75, 100, 100, 90)])
    assert_allclose(ax.lines[0].get_xydata(), [[0, 0], [100, 100]])
    assert ax.get_legend().get_title().get_text() == "ECE 12.0%"
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("confidence (%)", "accuracy (%)")


def test_the_histogram_shows_shares_and_marks_both_means():
    top = ck.reliability_diagram(PROBS, [0, 0, 0, 0, 0], bins=4).figure.axes[0]
    assert_allclose([bar.get_height() for bar in top.patches], [0, 0, 40, 60])
    marks = {line.get_label(): line.get_xdata()[0] for line in top.lines}
    assert marks == pytest.approx({"accuracy 60.0%": 60, "confidence 80.0%": 80})


def test_one_column_is_drawn_as_probability_against_frequency():
    ax = ck.reliability_diagram([0.1, 0.2, 0.8, 0.9], [0, 1, 1, 1], 2, strategy="quantile")
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("probability (%)", "frequency (%)")
    assert_allclose(boxes(ax, "frequency"), [(0, 20, 0, 50), (20, 100, 0, 100)])


def test_draws_into_the_axes_that_it_is_given():
    figure, (alone, top, bottom) = plt.subplots(3)
    assert ck.reliability_diagram(PROBS, LABELS, ax=alone) is alone
    assert ck.reliability_diagram(PROBS, LABELS, ax=(top, bottom)) is bottom
    assert top.get_ylabel() == "cases (%)" and plt.get_fignums() == [figure.number]
    with pytest.raises(ValueError, match="one Axes or a pair"):
        ck.reliability_diagram(PROBS, LABELS, ax=figure.axes)


def test_consistency_bars_hold_90_percent_of_a_calibrated_models_bars():
    ax = ck.reliability_diagram(np.full(400, 0.75), np.ones(400), consistency=True)
    (((_, low), (_, high)),) = ax.collections[0].get_segments()
    simulated = np.random.default_rng(0).binomial(400, 0.75, 20_000) / 4
    assert 0.9 <= np.mean((simulated >= low - 1e-9) & (simulated <= high + 1e-9)) < 0.93


def test_a_title_stays_text():
    title = r"from $5 to $\nonsense{ <b>"
    figure, svg = ck.reliability_diagram(PROBS, LABELS, title=title).figure, io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg, format="svg")
    assert r"from $5 to $\nonsense{ &lt;b&gt;</text>" in svg.getvalue()


def test_points_are_the_bins_means_with_exact_binomial_intervals():
    p, y = [0.1] * 20 + [0.6] * 10, [0] * 23 + [1] * 7
    ax = ck.calibration_plot(p, y, bins=[0, 0.2, 0.4, 1], sample_weight=[0.3] * 30)
    assert_allclose(ax.lines[0].get_xydata(), [[10, 0], [60, 70]])
    bars = np.array(ax.collections[0].get_segments())[:, :, 1]
    assert_allclose(
        bars / 100, [binomtest(0, 20).proportion_ci(), binomtest(7, 10).proportion_ci()]
    )


def test_the_band_holds_the_diagonal_for_a_calibrated_model_and_not_for_a_bad_one():
    rng, ax = np.random.default_rng(0), plt.subplots()[1]

    def share_inside(p, y):
        band = ck.calibration_plot(p, y, ax, kind="smooth").collections[-1].get_paths()[0]
        return band.contains_points(np.linspace([10, 10], [90, 90])).mean()

    p = rng.random(2000)
    assert 0.9 <= np.mean([share_inside(p, rng.random(2000) < p) for _ in range(40)]) < 0.995
    assert share_inside(p, rng.random(2000) < p**2) < 0.1


@pytest.mark.parametrize("scale", ["linear", "log"])
@pytest.mark.parametrize("kind", ["points", "smooth"])
def test_a_rare_outcome_fills_the_axes_and_shows_its_fault(kind, scale):
    p, y = rare(np.random.default_rng(0), slope=0.3)
    ax = ck.calibration_plot(np.column_stack([1 - p, p]), y, scale=scale, kind=kind)
    stated, seen = ax.lines[0].get_data()
    assert ax.get_xlim() == ax.get_ylim() and stated[-1] < ax.get_xlim()[1] < 3 * stated[-1]
    assert seen[-1] < 0.6 * stated[-1] and ax.get_yscale() == scale
    assert ax.get_xlabel() == "probability (%)"


def test_models_share_one_axes_and_their_names_stay_text():
    p, y = rare(np.random.default_rng(0))
    ax = ck.calibration_plot(p**0.2, y, label=r"$5 to $\nonsense{", scale="log")
    top = ax.get_xlim()[1]
    assert ck.calibration_plot(p, y, ax, "_second", "log") is ax
    assert ax.get_xlim()[0] < 0.2 and ax.get_xlim()[1] == top
    assert len({line.get_color() for line in ax.lines}) == len(ax.lines) == 3  # one diagonal
    with plt.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg := io.StringIO(), format="svg")
    assert r"$5 to $\nonsense{</text>" in svg.getvalue() and "_second</text>" in svg.getvalue()
    with pytest.raises(ValueError, match='scale="log"'):
        ck.calibration_plot(p, y, ax)
    assert len(ax.lines) == 3


def test_weights_move_the_points_as_repeated_rows_would():
    ax = ck.calibration_plot([0.2, 0.4], [0, 1], bins=1, sample_weight=[3, 1])
    assert_allclose(ax.lines[0].get_xydata(), [[25, 25]])


@pytest.mark.parametrize("kind", ["points", "smooth"])
def test_logarithmic_axes_show_the_zeros_that_came_true(kind):
    p, y = rare(np.random.default_rng(0))
    ax = ck.calibration_plot([*p, *[0] * 20], [*y, *[1] * 5, *[0] * 15], scale="log", kind=kind)
    ((place, seen),) = ax.lines[1].get_xydata()
    assert seen == pytest.approx(25) and ax.texts[0].get_text() == "given 0"
    assert ax.get_xlim()[0] < place < ax.lines[0].get_xdata().min() and ax.get_ylim()[1] > 49
    assert_allclose(interval(ax), 100 * np.array(binomtest(5, 20).proportion_ci()))


@pytest.mark.parametrize(
    ("rows", "weights", "expected"),
    [((400, 400), (1, 100), (0.86, 1.14)), ((100, 18_000), (20, 1), (8.4, 11.9))],
)
def test_the_interval_is_that_of_the_odds_when_each_outcome_has_its_weight(rows, weights, expected):
    y = np.repeat([1, 0], rows)
    ax = ck.calibration_plot(np.full(len(y), 0.05), y, sample_weight=np.repeat(weights, rows))
    assert_allclose(interval(ax), expected, rtol=0.015)


@pytest.mark.parametrize(("lucky", "expected"), [(20, (34, 66)), (0, (0, 9))])
def test_groups_with_one_fate_count_about_as_one_row_each(lucky, expected):
    group = np.arange(40).repeat(25)
    ax = ck.calibration_plot(np.full(1000, 0.5), group < lucky, groups=group)
    assert_allclose(interval(ax), expected, atol=1)


def test_weights_move_the_diagrams_bars_as_repeated_rows_would():
    times = [1, 3, 2, 0, 5]
    weighted = ck.reliability_diagram(PROBS, LABELS, 4, sample_weight=np.divide(times, 7))
    repeated = ck.reliability_diagram(np.repeat(PROBS, times, 0), np.repeat(LABELS, times), 4)
    assert_allclose(boxes(weighted, "gap"), boxes(repeated, "gap"))


def test_the_diagrams_range_of_chance_widens_with_groups():
    group = np.arange(40).repeat(25)
    ax = ck.reliability_diagram(np.full(1000, 0.5), group % 2, consistency=True, groups=group)
    groups_that_came_true = np.array(interval(ax)) / 100 * 40
    further_out = (groups_that_came_true - binom.ppf([0.05, 0.95], 40, 0.5)) * [-1, 1]
    assert_allclose(further_out, 0.5, atol=0.51)  # by one group at most


def test_two_columns_are_drawn_as_column_1():
    p, y = np.array([0.1, 0.2, 0.8, 0.9]), [0, 1, 1, 1]
    one, two = (ck.reliability_diagram(probs, y) for probs in (p, np.column_stack([1 - p, p])))
    assert boxes(two, "gap") == boxes(one, "gap") and two.get_xlabel() == "probability (%)"


def test_a_top_label_is_drawn_as_confidence_against_accuracy():
    for plot in (ck.reliability_diagram, ck.calibration_plot):
        ax = plot(*ck.top_label([0.1, 0.2, 0.8, 0.9], [0, 1, 1, 1]))
        assert (ax.get_xlabel(), ax.get_ylabel()) == ("confidence (%)", "accuracy (%)")


def test_the_hatch_stands_out_from_its_ground_in_svg():
    ck.reliability_diagram(PROBS, LABELS).figure.savefig(svg := io.StringIO(), format="svg")
    (pattern,) = ElementTree.fromstring(svg.getvalue()).findall(".//{*}pattern")
    assert pattern.find("{*}rect").get("fill") == "none"
    assert ck.COLORS["confidence"].lower() in pattern.find("{*}path").get("style")


@pytest.mark.parametrize("kind", ["points", "smooth"])
@pytest.mark.parametrize("scale", ["linear", "log"])
@pytest.mark.parametrize(("p", "y"), [([0.3], [0]), ([1.0] * 9, [1] * 9), ([1e-300, 1], [0, 0])])
def test_odd_input_is_still_drawn(p, y, scale, kind):
    ax = ck.calibration_plot(p, y, scale=scale, kind=kind)
    assert ax.lines[0].get_xdata()[-1] == pytest.approx(100 * max(p), rel=1e-3)


@pytest.mark.parametrize("share", [{"sharex": True}, {"sharey": True}])
def test_a_second_panel_does_not_clip_the_first_when_they_share_limits(share):
    _, (first, second) = plt.subplots(1, 2, **share)
    ck.calibration_plot([0.8] * 100, [1] * 80 + [0] * 20, first)
    ck.calibration_plot([0.02] * 100, [1] * 2 + [0] * 98, second)
    assert min(first.get_xlim()[1], first.get_ylim()[1]) > 80
