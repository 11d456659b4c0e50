"""The City's pure parts: its plots, its lanes and its scenery."""

from itertools import combinations, pairwise, product

import pytest

from tests.support.browser import tab
from tests.webui.test_graph_layout import step, tangle

PLAN = """async ([steps, moved]) => {
  const { modelOf } = await import("/ui/graph/model.js");
  const { townOf } = await import("/ui/city/plan/town.js");
  const { LOW } = await import("/ui/city/plan/scenery.js");
  const town = townOf(modelOf(steps), new Map(Object.entries(moved)));
  const [plots, lots] = [town.plots, town.lots].map((map) => Object.fromEntries(map));
  return { ...town, plots, lots, low: LOW };
}"""
CELL, HALF_A_ROAD = 56, 15
CHAIN = [step("a"), step("b", "a"), step("c", "b")]


@pytest.fixture(scope="module")
def plan(browser, engine):
    with tab(browser, engine.url) as ui:
        page = ui.open("/nowhere")
        yield lambda steps, **moved: page.evaluate(PLAN, [steps, moved])


def xy(point):
    return point["x"], point["y"]


def plots(town):
    return {id: xy(plot) for id, plot in town["plots"].items()}


def runs(lane):
    """Each as the axis on which it keeps still, its place on that, and its span on the other."""
    for a, b in pairwise(map(xy, lane["corners"])):
        assert (a[0] == b[0]) != (a[1] == b[1])
        axis = int(a[1] == b[1])
        yield axis, a[axis], sorted((a[1 - axis], b[1 - axis]))


def test_a_pipeline_reads_left_to_right_and_branches_hang_below(plan):
    town = plan([*CHAIN[:2], step("c", "a"), step("d", "c"), step("e", "b", "d")])
    assert plots(town) == {"a": (0, 0), "b": (1, 0), "c": (1, 1), "d": (2, 1), "e": (3, 0)}


def test_a_kept_plot_wins_and_one_that_is_unsound_is_ignored(plan):
    town = plan(CHAIN, a={"x": 2, "y": 0}, b={"x": 0.5, "y": 1e9}, gone={"x": 1, "y": 0})
    assert plots(town) == {"a": (2, 0), "b": (1, 0), "c": (2, 1)}


def test_an_empty_draft_has_land(plan):
    assert plan([])["land"]


@pytest.mark.parametrize("seed", range(4))
def test_lanes_keep_to_roads_side_by_side_and_cars_keep_off_them(plan, seed):
    town = plan(tangle(seed), **{"5": {"x": -2, "y": -1}})
    assert len(set(plots(town).values())) == 30
    for lane in town["lanes"]:
        first, *between, last = runs(lane)
        assert abs(first[1] - town["lots"][lane["edge"]["from"]]["y"] * CELL) < HALF_A_ROAD
        assert abs(last[1] - town["lots"][lane["edge"]["to"]]["x"] * CELL) < HALF_A_ROAD
        assert all(abs(line % (2 * CELL) - CELL) < HALF_A_ROAD for _, line, _ in between)
    every = [(*run, lane["width"]) for lane in town["lanes"] for run in runs(lane)]
    for one, other in combinations(every, 2):
        if one[0] == other[0] and max(one[2][0], other[2][0]) < min(one[2][1], other[2][1]):
            assert abs(one[1] - other[1]) > min(one[3], other[3]) - 1e-6
    assert town["cars"]
    for road in (xy(car["road"]) for car in town["cars"]):
        for axis, line, (start, end), _ in every:
            is_on_its_line = abs(line - road[axis] * CELL) < HALF_A_ROAD
            assert not (is_on_its_line and start < road[1 - axis] * CELL < end)


def test_lanes_that_share_their_bends_do_not_cross(plan):
    fan = [step("a"), step("b", "a"), step("c", "a"), step("d", "a"), step("e", "b", "c", "d")]
    for one, other in combinations(plan(fan)["lanes"], 2):
        for (axis, line, span), (other_axis, other_line, other_span) in product(
            runs(one), runs(other)
        ):
            do_meet = span[0] < other_line < span[1] and other_span[0] < line < other_span[1]
            assert axis == other_axis or not do_meet


def test_retries_dead_letters_filtering_and_deliveries_have_signs(ui):
    def node(id, kind, dead=0, **counts):
        counts = {"ok": 0, "retried": 0, "filtered": 0} | counts
        return {"id": id, "kind": kind, "dead_lettered": dead, "counts": counts}

    before = [node("a", "filter"), node("b", "tap", dead=5, retried=1), node("c", "output")]
    now = [node("a", "filter", ok=1, filtered=1), node("b", "tap", dead=4, retried=2)]
    now += [node("c", "output", dead=1, ok=1), node("new", "tap", retried=9)]
    signs = """async (both) =>
      Object.fromEntries((await import("/ui/city/signs.js")).signsBetween(...both))"""
    assert ui.open("/nowhere").evaluate(signs, [before, now]) == {
        "a": ["swept"],
        "b": ["retried"],
        "c": ["dead", "delivered"],
    }


def test_scenery_is_low_in_front_of_buildings_and_stays_put_elsewhere(plan):
    before, after = plan(CHAIN), plan([*CHAIN, step("d", "c")])
    was, now = ({xy(each["lot"]): each for each in town["scenery"]} for town in (before, after))
    for x, y in map(xy, after["lots"].values()):
        assert (x, y) not in now
        for lot in ((x + 2, y), (x, y + 2), (x + 2, y + 2)):
            assert now[lot]["use"] in after["low"]
    x, y = xy(after["lots"]["d"])
    far = [lot for lot in was if max(abs(lot[0] - x), abs(lot[1] - y)) > 2]
    assert [was[lot] for lot in far] == [now[lot] for lot in far]
    assert any(was[lot]["use"] not in after["low"] for lot in far)
