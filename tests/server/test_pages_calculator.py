"""The home page over HTTP."""

import asyncio
import re
import time
from contextlib import closing
from itertools import product

import pytest

from astragal import LimitError
from astragal.server import jobs
from astragal.server.throttle import Throttle
from astragal.server.workers import Workers
from tests.server.table import ok, seated

pytestmark = pytest.mark.slow

HARD = "300d1000kh150"


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    with seated(tmp_path_factory.mktemp("home")) as table:
        yield table


def post(table, path, **body):
    return table[None].post(path, json=body, headers={"Accept": "application/json"})


def test_a_chart_is_to_scale_and_keeps_its_gaps(table):
    html = ok(post(table, "/parts/odds", dice=["d{1,1,2,5}"]))["html"]
    top = max(map(float, re.findall(r'text-anchor="end">([\d.]+)%<', html)))
    bars = re.findall(r'<rect x="([\d.]+)%"[^>]*height="([\d.]+)%"><title>', html)
    places, heights = ([float(each) for each in column] for column in zip(*bars, strict=True))
    assert [height * top / 100 for height in heights] == pytest.approx([50, 25, 25], abs=0.01)
    assert [place - places[0] for place in places] == pytest.approx([0, 20, 80], abs=0.01)


def test_a_fault_in_one_expression_leaves_the_others(table):
    sheet = {"dice": ["d4+Str", "", "8d10>=7", "d4"], "variables": "str = 1, dex=-2"}
    answer = ok(post(table, "/parts/odds", **sheet))
    assert answer["captions"]["0"].splitlines()[2] == "From 2 to 5, with a mean of 3.5."
    assert list(answer["faults"]) == ["2"] and answer["faults"]["2"]["position"] == 4
    assert "<td>62.50%</td><td>18.75%</td><td>18.75%</td>" in answer["html"]  # 10, 3 and 3 of 16


@pytest.mark.parametrize("variables", ["abilities.str.mod=3", "@abilities.str.mod = 3, a-b=1"])
def test_a_variable_may_be_a_path(table, variables):
    sheet = {"dice": ["1d4 + @abilities.str.mod"], "dialect": "foundry", "variables": variables}
    assert "From 4 to 7" in ok(post(table, "/parts/odds", **sheet))["captions"]["0"]


@pytest.mark.parametrize("variables", ["str", "str=1.5", "str=1,000", "str=1 STR=2", "n=1..3"])
def test_doubtful_variables_are_refused(table, variables):
    answer = post(table, "/parts/roll", variables=variables)
    assert answer.status_code == 422 and "ariable" in answer.json()["error"]


def test_any_kind_of_result_is_charted_and_rolled(table):
    kinds = (
        "5",
        "d6/d6",
        'd6, d{"a","b"}',
        "6x 4d6kh3",
        "d1000*10000000000",
        "100d6!",
        "4dF",
        "d6>3",
    )
    for dice, view in product([*([kind] for kind in kinds), kinds[:5]], ("chance", "at_least")):
        for part, mark in ("odds", "<svg"), ("roll", "reading"):
            answer = ok(post(table, f"/parts/{part}", dice=dice, view=view))
            assert not answer["faults"] and mark in answer["html"]


def test_dice_show_which_of_them_counted(table):
    html = ok(post(table, "/parts/roll", dice=["30d3cs>=3f1"]))["html"]
    dice = re.findall(r'<span class="(\w*)"><span class="die [^>]*>(\d)', html)
    assert len(dice) == 30 and set(dice) <= {("failure", "1"), ("", "2"), ("success", "3")}


def test_no_message_names_what_only_a_programmer_has(table):
    faults = ok(post(table, "/parts/odds", dice=[HARD, "99999d6", "(" * 99 + "1"]))["faults"]
    assert [fault["can_estimate"] for fault in faults.values()] == [True, False, False]
    assert "more than 10,000 dice" in faults["1"]["error"]
    addresses = "/?" + "&dice=d6" * 6, "/?view=sideways", "/?variables=" + "x" * 3000
    pages = [table[None].get(address).text for address in addresses]
    assert "at most 5 times" in pages[0] and "at most 2,000 characters" in pages[2]
    seat = {"Astragal-Seat": "Bo"}
    quick = table["Bo"].post(
        "/api/v1/campaigns/moria/rolls", json={"notation": "99999d6"}, headers=seat
    )
    for said in *pages, *(fault["error"] for fault in faults.values()), quick.json()["error"]:
        assert not re.search(r"--simulate|--work|limits=|Limits\.|astragal\.sample|query\.", said)


def test_only_the_odds_that_cannot_be_exact_are_estimated(table):
    answer = ok(post(table, "/parts/odds", dice=["d4", HARD], estimate=True))
    assert not answer["faults"] and "mean of" not in answer["captions"]["1"]
    names = re.findall(r'<th scope="col"><span class="named".*?<code>(.*?)</code>', answer["html"])
    assert names == ["d4", f"{HARD} (estimate)"]
    assert f"{HARD}: An estimate from" in answer["html"]


def test_an_estimate_is_near_the_truth():
    report = jobs.Job("2d6+n", variables={"n": 1}).estimate(seconds=60)
    assert report.rolls == report.total == 100_000
    assert report.distribution.mean == pytest.approx(8, abs=0.06)  # about 8 standard errors


_FORGIVING_ROWS = """
import contextlib, time
from astragal import DiceError
for row in range(3):
    with contextlib.suppress(DiceError):
        end = time.process_time() + 1
        while time.process_time() < end:
            pass
"""


def test_a_timeout_ends_the_whole_job_and_counts_only_work():
    async def run(workers):
        assert await workers.run("Bo", time.sleep, 0.6) is None
        with pytest.raises(LimitError, match=r"more than 0\.3 seconds of work"):
            await workers.run("Bo", exec, _FORGIVING_ROWS, {})

    with closing(Workers(Throttle(1000), seconds=0.3)) as workers:
        asyncio.run(run(workers))


def test_a_worker_has_loaded_its_jobs_before_it_gives_way_to_other_work():
    """At a low priority, loading them on a busy machine would take many times as long."""
    with closing(Workers(Throttle(1000))) as workers:
        loaded = asyncio.run(workers.run("Bo", eval, "list(__import__('sys').modules)", {}))
    assert {"astragal.server.jobs", "astragal.server.pages.odds"} <= set(loaded)
