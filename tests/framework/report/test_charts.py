import numpy as np
import pytest
from matplotlib.figure import Figure

from evoloom import Archive, Chart, Report, band
from evoloom.report.archives import cells

MEASURES = {"value": 0.0, "a": 0.0, "b": 0.0, "c": 0.0}
MEMBERS = np.array([[5, 0.1, 0.9, 0.2], [7, 0.2, 0.8, 0.9], [1, 3.0, -1.0, 0.2]])


def chart(runs, name):
    (found,) = (item for item in Report(runs).sections["Results"] if isinstance(item, Chart) and item.name == name)
    figure = Figure(figsize=found.inches)
    found.draw(figure)
    return found, figure


def keeping(runs, axes, grid, **fields):
    edges = np.tile([0, 0.5, 1], (len(axes), 1)) if grid else None
    return runs([1, 2, 3], measures=MEASURES, archive=Archive(np.zeros((3, 4)), MEMBERS, tuple(axes), edges), **fields)


def test_a_band_is_the_median_and_an_ended_run_keeps_its_last_value():
    x = np.arange(1.0, 5)
    line = band(Figure().subplots(), [(x[:2], x[:2] * 10), (x, x), (x, x * 100)], "C0")
    assert line.get_xydata().tolist() == [[1, 10], [2, 20], [3, 20], [4, 20]]


def test_a_long_curve_is_thinned_and_keeps_its_ends():
    x = np.arange(1.0, 100_001)
    drawn = band(Figure().subplots(), [(x, x)], "C0").get_ydata()
    assert len(drawn) < 200 and (drawn[0], drawn[-1]) == (1, 100_000)


def test_different_worlds_get_their_own_labelled_axes(runs):
    _, figure = chart(runs([1, 2]) + runs([100, 200], {"environment.size": 64}), "curves")
    assert [axes.get_title("left") or axes.get_title() for axes in figure.axes] == ["size=32", "size=64"]
    assert {(axes.get_xlabel(), axes.get_ylabel()) for axes in figure.axes} == {("evaluations", "value")}
    assert figure.axes[0].get_ylim()[1] < 100 < figure.axes[1].get_ylim()[1]


def test_too_many_groups_are_cut_and_the_caption_says_so(runs):
    found, figure = chart([run for value in range(100) for run in runs([1], {"algorithm.a": value})], "curves")
    assert sum(len(axes.lines) for axes in figure.axes) == 72
    assert "Only 72 of the 100 groups" in found.caption


def test_a_front_is_drawn_over_its_own_measures(runs):
    (axes,) = chart(keeping(runs, "ba", grid=False), "fronts")[1].axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("b", "a")
    assert axes.lines[-1].get_xydata().tolist() == MEMBERS[:, [2, 1]].tolist()


@pytest.mark.parametrize(
    ("axes", "minimise", "expected"),
    [("a", False, [7, 1]), ("abc", False, [[np.nan, 7], [1, np.nan]]), ("abc", True, [[np.nan, 5], [1, np.nan]])],
)
def test_a_grid_shows_the_best_in_each_cell(runs, tmp_path, axes, minimise, expected):
    kept = keeping(runs, axes, grid=True, minimise=minimise)
    np.testing.assert_array_equal(cells(kept[0]), expected)
    report = Report(kept)
    report.write(tmp_path)
    assert (tmp_path / "report/archives.svg").exists() and not report.notes
