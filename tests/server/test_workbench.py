"""The workbench: what its parts answer, and the page in a browser."""

import csv
import io
import re
from itertools import pairwise
from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from astragal.server.pages.workbench.examples import EXAMPLES
from tests.server.moves import hold_next_request, in_both_browsers, reload
from tests.server.table import ok, seated

pytestmark = pytest.mark.slow

PHONE = {"viewport": {"width": 390, "height": 700}}
LOOP = 'loop N over {1..3} {\n  output Nd6 named "[N]d6 <b>"\n  output Nd8 named "[N]d8"\n}'


@pytest.fixture(scope="module")
def visitor(tmp_path_factory):
    with seated(tmp_path_factory.mktemp("home")) as table:
        yield table[None]


@pytest.fixture
def answer(visitor):
    return lambda text, **bench: ok(visitor.post("/parts/workbench", json={"text": text, **bench}))


def cells(html):
    rows = re.findall(r"<tr>(.*?)</tr>", html, re.DOTALL)
    found = (re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", row) for row in rows)
    return [[re.sub("<.*?>", "", cell).strip() for cell in row] for row in found]


def test_every_example_is_answered(answer):
    for named in EXAMPLES.values():
        for name, fields in named.items():
            found = answer(**fields)
            assert found["faults"] == [], name
            assert "<table" in found["html"], name


@pytest.mark.parametrize(
    ("text", "is_anydice"),
    [
        ("output d6", True),
        ("\\ a note \\ output d6", True),
        ("X: d6 output X", True),
        ("d6 # the output\nd8 [output]", False),
        ("output = d6; output + 1", False),
        ("GWM: d20 - 5", False),
        ("X: 3d6\noutput X", True),
    ],
)
def test_anydice_is_recognised(answer, text, is_anydice):
    found = answer(text)
    assert (found["is_anydice"], found["faults"]) == (is_anydice, [])


def test_means_across_a_sweep(answer):
    found = answer("(n)d6 - k\n# a comment\n\n2d4", sweep="n=1..3, k=0,10", show="means")
    assert cells(found["html"]) == [
        ["Mean", ""],
        ["2d4", "5.00"],
        ["Mean, by n", "k=0", "k=10"],
        ["1", "3.50", "-6.50"],
        ["2", "7.00", "-3.00"],
        ["3", "10.50", "0.50"],
    ]


def test_means_across_an_anydice_loop(answer):
    table = cells(answer(LOOP, show="means")["html"])
    assert table[0] == ["Mean, by N", "[N]d6 &lt;b&gt;", "[N]d8"]
    assert table[2] == ["2", "7.00", "9.00"]


def test_a_step_that_fails_leaves_the_others(answer):
    found = answer("12 / (n * (n - 2))", sweep="n=0..4 step 1", show="means")
    assert cells(found["html"])[1:] == [["1", "-12.00"], ["3", "4.00"], ["4", "1.00"]]
    assert found["faults"][0]["error"].startswith("Line 1, n=0 and 1 more step:")


@pytest.mark.parametrize(
    ("text", "means"),
    [
        ("f(2)\nf(n) = if n > 1\n  then d4 + n\nelse 0\nf(3)", ["4.50", "5.50"]),
        ("dex = 3\nd4 + dex + dex", ["8.50"]),
        ("p = d6;\nabs(p - p)", ["0.00"]),
        ("p = d6; abs(p - p)", ["0.00"]),
        ("p() = d2\nabs(p() - p())", ["0.50"]),
        ("use shadowrun\nhits(3)", ["1.00"]),
    ],
)
def test_definitions_among_the_questions(answer, text, means):
    found = answer(text, show="means")
    assert (found["faults"], [row[1] for row in cells(found["html"])[1:]]) == ([], means)


@pytest.mark.parametrize(
    ("text", "sheet", "field", "at", "words"),
    [
        ("d4\nf(n) = n + )\nf(1)", "", "text", 14, "Line 2"),
        ("d4\nf(n) = 1 / n\nf(0)", "", "text", 12, "zero"),
        ("d4\nf = 1\nf = 2\nf", "", "text", 9, "already saved on line 2"),
        ("d4\np = d6\np - p", "", "text", 10, "one roll here"),
        ("d4\nuse nothing\nhits(3)", "", "text", 7, "no game"),
        ("d4\nf(1)", "f(n) = )", "sheet", 7, "Line 1 of the sheet"),
    ],
)
def test_a_faulty_definition_is_one_fault(answer, text, sheet, field, at, words):
    found = answer(text, sheet=sheet, show="means")
    assert [(fault["field"], fault["at"]) for fault in found["faults"]] == [(field, at)]
    assert words in found["faults"][0]["error"]
    assert cells(found["html"])[1:] == [["d4", "2.50"]]


def test_a_faulty_question_is_placed_and_leaves_the_others_answered(answer):
    found = answer("d2\nd6 / (n - 2)\nd4 + )", sweep="n=2", show="table", view="at_least")
    assert [(fault["error"].split(":")[0], fault["at"]) for fault in found["faults"]] == [
        ("Line 2, n=2", 6),
        ("Line 3", 21),
    ]
    assert [row[1] for row in cells(found["html"])[1:]] == ["100%", "50.00%"]


def test_questions_call_the_sheet_and_its_faults_are_placed_in_it(answer):
    sheet = "# Mine\nhit(ac) = d20 >= ac\nshare(n) =  # a comment\n    d6 / n"
    found = answer("hit(ac)\nshare(0)\nshare(0) + 1", sheet=sheet, sweep="ac=6,11", show="means")
    assert cells(found["html"])[1:] == [["6", "75.00%"], ["11", "50.00%"]]
    assert [(fault["field"], fault["at"]) for fault in found["faults"]] == [
        ("sheet", sheet.index("/"))
    ]
    (fault,) = answer("d6", sheet="a = 1\nb = 2 + )")["faults"]
    assert (fault["field"], fault["at"]) == ("sheet", 14)


def test_too_many_questions_are_stopped_with_a_fault(answer):
    (fault,) = answer("a + b", sweep="a=1..400 b=1..400")["faults"]
    assert "too much" in fault["error"]


def test_rounded_and_empty_outputs_are_noted(answer):
    html = answer("output d{} X: d2 loop N over {1..20} { X: 1@2dX } output X")["html"]
    assert "Not exact" in html
    assert "The empty die" in html


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("function: f { result: 1 }", "no output"),
        ("https://anydice.com/program/1", "copy the program itself"),
        ("if 1 { output Y }", "no variable named Y"),
    ],
)
def test_a_program_that_gives_nothing_says_why(answer, text, words):
    (fault,) = answer(text)["faults"]
    assert words in fault["error"]


def test_reaching_the_maximum_depth_is_noted(answer):
    assert "maximum function depth" in answer("function: f { result: 1 + [f] } output [f]")["html"]


def saved(page, button):
    """The file is read in the page, since Firefox's driver reports no download."""
    page.evaluate("""() => {
        window.saved = null;
        URL.createObjectURL = (blob) => ((window.saved = blob), '#');
        HTMLAnchorElement.prototype.click = () => {};
    }""")
    page.get_by_role("button", name=button).click()
    return page.evaluate("""async () => {
        while (!window.saved) await new Promise((done) => setTimeout(done, 20));
        return saved.text();
    }""").lstrip("\ufeff")


def holding(**fields):
    return f"/workbench#{urlencode(fields)}"


def is_in_sight(locator):
    """Whether it is on the screen, with nothing but the text box over it."""
    return locator.evaluate("""(shown) => {
        const { x, y, width, height } = shown.getBoundingClientRect();
        const top = document.elementFromPoint(x + width / 2, y + height / 2);
        return shown.contains(top) || top?.previousElementSibling?.contains(shown) === true;
    }""")


@in_both_browsers
def test_a_pasted_program_is_charted_shared_and_downloaded(visit):
    page = visit("/workbench")
    expect(page.locator("#odds")).to_contain_text("4d6kh3")
    page.locator("#text").fill(LOOP)
    expect(page.get_by_text("read as an AnyDice program")).to_be_visible()
    expect(page.locator("#odds .series")).to_have_count(6)
    page.get_by_label("At least").check()
    page.get_by_label("Table", exact=True).check()
    expect(page.locator("#odds .points:visible")).to_contain_text("At least")

    shared = visit(page.url, **PHONE)
    expect(shared.locator("#text")).to_have_value(LOOP)
    expect(shared.locator("#odds .points:visible")).to_contain_text("At least")
    assert shared.evaluate("document.documentElement.scrollWidth <= innerWidth")

    rows = list(csv.DictReader(io.StringIO(saved(page, "Download CSV"))))
    assert (rows[3]["name"], rows[3]["value"], rows[3]["at_least"]) == ("1d6 <b>", "4", "0.5")
    assert "3d6 <b>" in ElementTree.fromstring(saved(page, "Download SVG")).itertext()


def test_an_error_is_marked_in_place_and_a_spelling_mends_it(visit):
    page = visit("/workbench", **PHONE)
    page.locator("#text").fill("\\ 🎲 \\\noutput 1 + LEVEL")
    expect(page.locator("#faults")).to_contain_text("Line 2, column 12")
    expect(page.locator(".code-editor mark")).to_have_text("L")
    page.locator("#text").fill("d6 # 🎲\n8d10>=7\nd8")
    page.get_by_role("button", name="8d10cs>=7").click()
    expect(page.locator("#text")).to_have_value("d6 # 🎲\n8d10cs>=7\nd8")
    expect(page.locator(".code-editor mark")).to_have_count(0)


def test_an_example_asks_before_it_replaces_what_was_written(visit):
    page = visit("/workbench#text=d7")
    expect(page.locator("#odds")).to_contain_text("d7")
    page.locator("#examples").select_option(label="Advantage or +3")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#text")).to_have_value("d7")
    page.locator("#examples").select_option(label="Advantage or +3")
    page.get_by_role("button", name="Replace").click()
    expect(page.locator("#odds")).to_contain_text("Chance, by dc")
    page.evaluate("history.back()")
    expect(page.locator("#text")).to_have_value("d7")


def test_work_outlives_the_skip_link_and_a_reload_during_a_calculation(visit):
    page = visit(holding(text="d7"))
    expect(page.locator("#odds")).to_contain_text("d7")
    for key in "Tab", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#main")).to_be_focused()
    expect(page.locator("#text")).to_have_value("d7")
    page.evaluate("location.hash = 'main'")
    page.wait_for_function("() => location.hash === '#text=d7'")
    hold_next_request(page, "POST")
    page.locator("#text").fill("d8")
    expect(page.locator("#odds")).to_have_attribute("aria-busy", "true")
    page.locator("#text").fill("d9")
    reload(page)
    expect(page.locator("#odds")).to_contain_text("d9")


def test_means_stand_at_the_values_of_their_variable(visit):
    page = visit(holding(text="loop N over {3..7} { output Nd6 }", show="means"))
    expect(page.locator(".points th")).to_have_text(["Mean, by N", "Nd6", *"34567"])
    page.locator("#text").fill("hp + d3")
    page.locator("[name=sweep]").fill("hp=10,20,50,100")
    points = page.locator(".series circle")
    expect(points).to_have_count(4)
    x = points.evaluate_all("all => all.map((point) => point.getBoundingClientRect().x)")
    assert [9 * (each - x[0]) / (x[3] - x[0]) for each in x] == pytest.approx(
        [0, 1, 4, 9], abs=0.05
    )


def test_a_second_suggestion_follows_the_text_that_the_first_moved(visit):
    page = visit(holding(text="8d10>=7\nd4 # 🎲\n6d6>=5\nd8"))
    first, second = (page.get_by_role("button", name=name) for name in ("8d10cs>=7", "6d6cs>=5"))
    expect(second).to_be_visible()
    hold_next_request(page, "POST")
    first.click()
    second.press("Enter")
    expect(page.locator("#text")).to_have_value("8d10cs>=7\nd4 # 🎲\n6d6cs>=5\nd8")


def test_a_fault_in_a_long_text_is_in_sight_and_go_there_scrolls_to_it(visit):
    text = "# note\n" * 60 + "d6 + )\n" + "# note\n" * 60
    page = visit(holding(text=text), **PHONE)
    go = page.get_by_role("button", name="Go there")
    expect(go).to_be_visible()
    assert is_in_sight(go)
    page.locator("#text").press("Control+End")
    assert not is_in_sight(page.locator("mark"))
    go.click()
    assert is_in_sight(page.locator("mark"))
    assert page.locator("#text").evaluate("box => box.selectionStart") == text.index(")")


def test_a_fight_is_defined_among_the_questions_swept_and_downloaded_beside_a_bad_line(visit):
    text = "d6 + )\nfight(hp, n) = if hp <= 0 then n else fight(hp - 2d6, n + 1)\nfight(hp, 0)"
    page = visit(holding(text=text, sweep="hp=10..100", show="means"))
    expect(page.locator(".points [scope=row]")).to_have_count(91)
    expect(page.locator("#faults .fault")).to_have_count(1)
    blows = dict.fromkeys(range(-11, 1), 0)
    for hp in range(1, 101):
        blows[hp] = 1 + sum(blows[hp - a - b] for a in range(1, 7) for b in range(1, 7)) / 36
    _, *rows = csv.reader(io.StringIO(saved(page, "Download CSV")))
    assert [float(mean) for _, mean in rows] == pytest.approx([blows[hp] for hp in range(10, 101)])


def test_a_choice_is_advised_on(visit):
    """Keep a d6, or take a second one, whose mean is 3.5."""
    page = visit(holding(text="d4"), **PHONE)
    page.locator("#text").fill("first = d6; choose(keep: first, again: d6)")
    table = page.locator("figure", has_text="Best play")
    expect(table.locator("th")).to_have_text(["first", "keep", "again"])
    best = ["best: 3.5000"] * 3 + [f"best: {face}.0000" for face in (4, 5, 6)]
    expect(table.locator("strong")).to_have_text(best)
    expect(page.locator("#odds")).to_contain_text("4.25")
    labels = [label.bounding_box() for label in page.locator(".series text").all()]
    assert len(labels) == 6 and all(a["x"] + a["width"] < b["x"] for a, b in pairwise(labels))
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_long_sweep_does_not_hold_up_a_later_line(answer):
    found = answer("a + b\nd4", sweep="a=1..400 b=1..400", show="means")
    assert ["d4", "2.50"] in cells(found["html"])


def test_a_chart_can_be_read_on_a_phone(visit):
    page = visit(holding(text="(n)d10cs>=7", sweep="n=2..8", view="at_least"), **PHONE)
    page.locator(".column[data-at='1']").hover()
    figures = page.locator(".readout > span")
    expect(figures).to_have_text([f"{1 - 0.6**n:.2%}" for n in range(2, 9)])
    figures.last.scroll_into_view_if_needed()
    assert all(0 <= (box := one.bounding_box())["x"] <= 390 - box["width"] for one in figures.all())

    names = [f"a long name for an outcome, number {number}" for number in range(6)]
    page.locator("#text").fill("d{" + ", ".join(f'"{name}"' for name in names) + "}")
    page.get_by_label("Chance", exact=True).check()
    expect(page.locator(".bars .series text")).to_have_text(["16.67%"] * 6)
    labels = page.locator(".bars > text:visible").all_text_contents()
    assert [label[-1] for label in labels] == list("012345")

    home = visit("/?dice=2d20kh1", **PHONE)
    expect(home.locator("#caption-0")).to_contain_text("mean of 13.83")
    expect(home.locator("#odds")).to_contain_text("13.83")
