"""The graph's pure parts: its model, its layout and its share of dots."""

import random
from itertools import combinations

import pytest

from tests.support.browser import tab

LAY_OUT = """async (steps) => {
  const { modelOf } = await import("/ui/graph/model.js");
  const { layoutOf } = await import("/ui/graph/layout/layout.js");
  const { along } = await import("/ui/graph/layout/curves.js");
  const layout = layoutOf(modelOf(steps), { width: 176, height: 80 });
  return JSON.parse(JSON.stringify({
    ...layout,
    wires: layout.wires.map(({ curves, ...wire }) => ({ ...wire, points: along(curves, 60) })),
  }));
}"""


@pytest.fixture(scope="module")
def page(browser, engine):
    with tab(browser, engine.url) as ui:
        yield ui.open("/nowhere")


def step(id, *sources, back_to=None):
    edges = [dict(zip(("node", "branch"), each.split("."), strict=False)) for each in sources]
    loop = back_to and {"back_to": back_to, "max": 3}
    return {"id": id, "kind": "tap", "uses": "log", "label": id, "from": edges, "loop": loop}


def tangle(seed):
    chance, steps = random.Random(seed), [step("0"), step("1"), step("2")]
    for nth in range(3, 30):
        sources = [str(each) for each in chance.sample(range(nth), chance.choice([1, 1, 2, 3]))]
        back_to = chance.choice([str(nth), sources[0], *[None] * 8])
        named = [each + chance.choice(["", "", ".yes", ".a_long_branch"]) for each in sources]
        steps.append(step(str(nth), *named, back_to=back_to))
    return steps


def holds(box, point):
    return 1 < point["x"] - box["x"] < 175 and 1 < point["y"] - box["y"] < 79


def by_id(layout):
    return {box["node"]["id"]: box for box in layout["boxes"]}


@pytest.mark.parametrize("seed", range(6))
def test_nothing_overlaps_and_edges_go_around_nodes(page, seed):
    layout = page.evaluate(LAY_OUT, tangle(seed))
    boxes = by_id(layout)
    for a, b in combinations(boxes.values(), 2):
        assert abs(a["x"] - b["x"]) > 176 or abs(a["y"] - b["y"]) > 80
    for a, b in combinations([wire["label"] for wire in layout["wires"] if wire["label"]], 2):
        assert abs(a["x"] - b["x"]) > (a["width"] + b["width"]) / 2 or abs(a["y"] - b["y"]) > 20
    for wire in layout["wires"]:
        edge = wire["edge"]
        assert (boxes[edge["from"]]["x"] >= boxes[edge["to"]]["x"]) == edge["isLoop"]
        for point in wire["points"]:
            assert 0 <= point["y"] <= layout["height"] + 1
            assert not any(holds(box, point) for box in boxes.values())


def test_a_chain_is_straight_also_under_a_loop(page):
    steps = [step("a"), step("b", "a"), step("c", "b.yes", back_to="b"), step("d", "c")]
    assert len({box["y"] for box in page.evaluate(LAY_OUT, steps)["boxes"]}) == 1


def test_edges_that_need_not_cross_do_not(page):
    steps = [*map(step, "abc"), step("z", "c"), step("x", "a"), step("y", "b")]
    boxes = by_id(page.evaluate(LAY_OUT, [*steps, step("out", *"xyz")]))
    assert [boxes[id]["y"] for id in "abc"] == [boxes[id]["y"] for id in "xyz"]


def test_a_draft_with_a_cycle_and_an_unknown_source_is_laid_out(page):
    steps = [step("a", "b", "missing"), step("b", "a"), step("constructor")]
    layout = page.evaluate(LAY_OUT, steps)
    assert len(layout["boxes"]) == 3
    assert [wire["isBack"] for wire in layout["wires"]] == [False, True]


def test_dots_are_few_and_only_for_counts_that_rose(page):
    code = """async ([before, now]) => {
      const { dotsFor, trafficBetween } = await import("/ui/graph/live/traffic.js");
      const [a, b] = [before, now].map((counts) => new Map(Object.entries(counts)));
      return dotsFor(trafficBetween(a, b)).map(({ id }) => id);
    }"""
    before, now = {"one": 1, "same": 2, "fell": 9}, {"one": 2, "same": 2, "fell": 3, "new": 7}
    assert page.evaluate(code, [before, now]) == ["one"]
    flood = [dict.fromkeys(map(str, range(50)), count) for count in (0, 10**6)]
    dots = page.evaluate(code, flood)
    assert len(dots) == len(set(dots)) == 16
