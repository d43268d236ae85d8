import base64
import csv
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoloom import EvoloomError, Report, Table
from evoloom.report.formats import as_latex

NAMES = ["<script>alert(1)</script>", "=1+1", "_a_b", "50%", r"$\frac$", "*/", "@x", "-1+2", "[bold]迷路"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def texts(path):
    return [node.text for node in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.words = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.words.append(data)


@pytest.fixture(scope="module")
def awkward(runs):
    return Report(run for name in NAMES for run in runs([-1, -2], {"algorithm.name": name}, fitness="$a_$ <b>"))


@pytest.fixture(scope="module")
def written(awkward, tmp_path_factory):
    return awkward.write(tmp_path_factory.mktemp("awkward")).parent


def test_names_stay_text_in_the_page_and_it_needs_no_other_file(written):
    page = Page(written / "report.html")
    assert set(NAMES) <= set(page.words)
    assert not page.tags & {"script", "b", "iframe", "object"}
    assert all(link.startswith(("data:", "#")) for link in page.links)
    images = {base64.b64decode(link.partition(",")[2]) for link in page.links if link.startswith("data:image")}
    assert images == {path.read_bytes() for path in written.glob("report/*.svg")}


def test_names_stay_text_in_figures(written):
    for name in ("curves", "runs"):
        assert {*NAMES, "$a_$ <b>"} <= set(texts(written / f"report/{name}.svg"))


def test_names_stay_text_in_the_summary_and_numbers_stay_numbers(written):
    rows = list(csv.DictReader((written / "summary.csv").read_text(encoding="utf-8").splitlines()))
    assert {row["algorithm.name"] for row in rows} == {"'" * (name[0] in "=@-") + name for name in NAMES}
    assert {row["median"] for row in rows} == {"-1.5"}


def test_names_stay_text_in_latex(written):
    table = (written / "report/scores.tex").read_text(encoding="utf-8")
    for escaped in (r"\textless{}script\textgreater{}", r"\_a\_b", r"50\%", r"\$\textbackslash{}frac\$", "{*}/"):
        assert f"\n{escaped}" in table


@given(st.text("\\{}$&#^_%~[]\n a", min_size=1))
def test_no_text_acts_on_latex(text):
    lines = as_latex(Table("t", text, ["a"], [[text]], text), "mark").splitlines()
    assert [line[0] for line in lines[:4]] == list("%%%\\")
    rest = re.sub(r"\\text[a-z]+\{\}|\\[#$%&_{}]|\{[][]\}", "", lines[-3].removesuffix(r" \\"))
    assert set(rest) <= set(" a")


def test_names_stay_text_in_the_terminal(awkward, runs, printed):
    assert all(name in printed(awkward) for name in NAMES)
    assert "\x1b" not in printed(runs([1]) + runs([1], {"algorithm.name": "\x1b[2J"}, fitness="\x1b[2J"))


def test_wide_tables_fit_80_columns_with_their_numbers_whole(runs, printed):
    keys = [f"algorithm.a_long_key_{number}" for number in range(6)]
    text = printed([run for value in (1, 2) for run in runs([-1.23e-9, -4.56e-9], dict.fromkeys(keys, value))])
    assert max(map(len, text.splitlines())) <= 80
    assert text.count("-4.56e-09") == 2 and "…" not in text


def test_the_summary_agrees_with_numpy(runs, tmp_path, said):
    scores, heldout = np.random.default_rng(0).random((2, 7))
    heldout[0] = np.nan
    report = Report(runs(scores, heldout=heldout, minimise=True))
    report.write(tmp_path)
    table = pandas.read_csv(tmp_path / "summary.csv")
    pandas.testing.assert_frame_equal(table, pandas.DataFrame(report.table()))
    row = table.iloc[0]
    assert (row.best, row.worst, row["median"]) == (scores.min(), scores.max(), np.median(scores))
    assert (row["mean"], row.heldout_mean) == pytest.approx((scores.mean(), np.nanmean(heldout)))
    assert row.worst > row.mean_high > row["mean"] > row.mean_low > row.best
    assert "held-out score is NaN in 1 run" in said(report)


def test_one_run_of_one_generation_without_a_heldout_score(runs, template, tmp_path):
    history = {name: column[:1] for name, column in template.history.items()}
    report = Report(runs([3], heldout=[np.nan], history=history, generations=1, evaluations=50))
    report.write(tmp_path)
    assert len(list(tmp_path.glob("report/*.svg"))) == 2 and len(report.notes) == 1


def test_the_files_depend_on_the_runs_alone(runs, tmp_path):
    found = runs([1, 5, 2, 8]) + runs([2, 3, 9], {"algorithm.elites": 0.5})
    Report(found).write(tmp_path / "a/out", ["pdf"])
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        Report(found[::-1]).write(tmp_path / "b/out", ["pdf"])
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert contents(tmp_path / "a")["curves.pdf"].startswith(b"%PDF")


@pytest.mark.parametrize("name", ["report.html", "summary.csv", "report/scores.tex"])
def test_a_users_file_is_not_written_over(runs, tmp_path, name):
    (tmp_path / "report").mkdir()
    (tmp_path / name).write_text("mine")
    with pytest.raises(EvoloomError, match="is not from an evoloom report"):
        Report(runs([1])).write(tmp_path)
    assert list(contents(tmp_path).values()) == [b"mine"]


def test_a_new_report_removes_only_the_last_ones_stale_files(runs, tmp_path):
    Report(runs([1, 2]) + runs([3, 4], {"algorithm.elites": 0.5})).write(tmp_path, ["pdf", "png"])
    (tmp_path / "report/figure1.svg").write_bytes((tmp_path / "report/curves.svg").read_bytes())
    before = set(contents(tmp_path))
    Report(runs([1, 2])).write(tmp_path)
    assert before - set(contents(tmp_path)) == {"tests.tex", "curves.pdf", "runs.pdf", "curves.png", "runs.png"}


def test_an_unknown_format_is_refused(runs, tmp_path):
    with pytest.raises(EvoloomError, match="Did you mean pdf"):
        Report(runs([1])).write(tmp_path, ["pdff"])
