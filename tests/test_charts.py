from fractions import Fraction
from xml.etree import ElementTree

import pytest

from astragal import DiceError, Distribution, odds
from astragal.base.text import columns, shorten_apart
from astragal.display.numbers import one_in


def share(bar, name):
    return float(bar.get(name).removesuffix("%"))


def drawn(distribution):
    root = ElementTree.fromstring(distribution._repr_svg_())
    return root.findall(".//{*}g/{*}rect"), [text.text or "" for text in root.findall(".//{*}text")]


def test_columns_are_as_tall_as_their_chances():
    bars, texts = drawn(odds("2d6"))
    tall = [share(bar, "height") for bar in bars]
    assert [round(6 * one / max(tall), 1) for one in tall] == [1, 2, 3, 4, 5, 6, 5, 4, 3, 2, 1]
    assert bars[5].findtext("{*}title") == "7: 16.67%"
    assert {"2", "7", "12"} <= set(texts)


def test_a_gap_between_outcomes_shows():
    first, second, third = (share(bar, "x") for bar in drawn(odds("d{1,2,5}"))[0])
    assert third - second == pytest.approx(3 * (second - first), abs=0.5)


@pytest.mark.parametrize("text", ["5", "100d100", "d20*d100", "d6+99999999999999999999999"])
def test_any_size_stays_small_and_in_the_frame(text):
    bars, _ = drawn(odds(text))
    assert 1 <= len(bars) <= 110
    assert all(0 <= share(bar, "x") <= 100.01 - share(bar, "width") for bar in bars)


def test_text_stays_text():
    bars, texts = drawn(odds('d{"<script>&", "b"}'))
    assert len(bars) == 2 and "<script>&" in texts


def test_any_object_is_drawn_by_its_str():
    _, texts = drawn(Distribution({None: 1, (1, None): 1, True: 1, "\x1b": 1, Fraction(1, 2): 1}))
    assert {"None", "1, None", "True", "\ufffd", "1/2"} <= set(texts)


def test_joint_odds_show_each_result_and_a_cut_off_is_told():
    bars, texts = drawn(odds("d4, d2!", depth=1))
    assert len(bars) == 4 + 3
    assert "Cut off, with a chance of at most 0.25." in texts


def test_a_distribution_prints_its_chances():
    lines = [line.split() for line in str(odds("3d6")).splitlines()]
    assert lines[0] == ["mean", "10.50,", "stdev", "2.96"]
    assert lines[2][:2] + lines[2][-3:] == ["3", "0.46%", "1", "in", "216"]
    assert lines[9][:2] == ["10", "12.50%"] and "in" not in lines[9]
    assert "1, a  50.00%" in str(odds('d2, "a"'))


def test_a_chance_that_a_cut_off_could_change_is_not_given_as_one_in_n():
    assert " in " not in str(odds("d20!", depth=1))


@pytest.mark.parametrize(
    ("ways", "total", "words"),
    [(1, 100, ""), (0, 500, ""), (5, 648, "1 in 130"), (1, 6**6000, "1 in 8.1e+4668")],
    ids=["common", "never", "rounded", "past floats"],
)
def test_one_in_n(ways, total, words):
    assert one_in(ways, total) == words


def test_the_median():
    assert [odds(text).median for text in ("d5", "d6", "d{1,1,9}")] == [3, 3, 1]


def test_a_plot(tmp_path):
    axes = odds("2d2").plot(tmp_path / "odds.png", view="at_least")
    bars = [(bar.get_center()[0], bar.get_height()) for bar in axes.patches]
    assert bars == [pytest.approx(bar) for bar in [(2, 1), (3, 0.75), (4, 0.25)]]
    assert (tmp_path / "odds.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(DiceError, match="A view is"):
        odds("d6").plot(view="at least")


def test_a_plot_with_no_file_is_left_for_pyplot():
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    assert odds("d2, d4").plot().figure is pyplot.gcf()
    assert len(pyplot.gcf().axes) == 2
    pyplot.close()


@pytest.mark.parametrize("width", [8, 20, 40])
def test_labels_are_never_cut_alike(width):
    long = "greatsword with a bonus of " * 3
    texts = [f"{long}{a} and {long}{b}" for a in "12" for b in "34"]
    texts += ["d6", "d6", "d6 (2)", "骰" * 50 + "a", "骰" * 50 + "b"]
    labels = shorten_apart(texts, width)
    assert len(set(labels)) == len(texts) and max(map(columns, labels)) <= width
