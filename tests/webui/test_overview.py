"""A pipeline's overview: its figures, its live graph and the test packet."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import BIG_ID, MARKUP, PHONE, tab

SAME = {"transform": "map", "with": {"data": "${data}"}}
TO_FILE = {"to": "file", "with": {"path": "./out.jsonl"}}


@pytest.fixture(scope="module")
def shop(engine):
    inputs = {
        "web": {"via": "push", "validate": ["data.n != 0"]},
        "till": {"via": "push", "filter": "data.n != 0"},
    }
    nodes = {
        "tidy": SAME | {"label": MARKUP, "loop": {"back_to": "tidy", "until": "true", "max": 3}},
        "sort": {"route": {"big": "data.n > 9", "small": "else"}},
        "spin": SAME
        | {"from": "sort.big", "loop": {"back_to": "spin", "until": "false", "max": 1}},
    }
    engine.start(
        "shop", inputs=inputs, nodes=nodes, output={"from": ["spin", "sort.small"], **TO_FILE}
    )
    for n in (1, 2, 10):
        engine.post("/pipelines/shop/push", input="web", data={"n": n})
    engine.wait_for_stats("shop", delivered=2, dead_lettered=1)


@pytest.fixture(scope="module")
def long(engine):
    engine.start("long", nodes={f"step_{nth}": SAME for nth in range(28)}, output=TO_FILE)


def node(page, id):
    return page.locator(f"[data-node={id}]")


def camera(page):
    return page.locator(".drawing").get_attribute("style")


def test_counters_lead_to_what_failed(ui, shop):
    page = ui.open("/p/shop")
    expect(node(page, "tidy")).to_contain_text(MARKUP)
    expect(node(page, "output")).to_contain_text("2 ok")
    expect(page.locator(".wire-label")).to_have_count(4)
    expect(page.locator("a.headline[href$='state=delivered']")).to_contain_text("2 the latest")
    expect(page.get_by_role("link", name="Dead letters 1")).to_be_visible()
    node(page, "spin").locator(".face").click()
    expect(page).to_have_url(re.compile(r"shop\?node=spin$"))
    expect(page.get_by_label("Figures of spin")).to_contain_text(re.compile("Failed1.*Median"))
    ui.audit()
    page.get_by_role("link", name="1 dead letter at spin").click()
    expect(page).to_have_url(re.compile(r"/dlq\?node=spin$"))


def test_a_test_packet_is_followed_to_its_outcome(ui, engine, shop):
    ui.allow_refusals(422)
    page = ui.open("/p/shop")
    card, data = page.locator("pipo-test-packet"), page.get_by_label("Data, as JSON")

    def send(text, input, outcome):
        card.locator("select").select_option(input)
        data.fill(text)
        ui.button("Send").click()
        expect(card).to_contain_text(outcome)

    expect(card).to_contain_text("The packet is real")
    send("{n: 1}", "web", "That is not valid JSON")
    send('{"n": 0}', "web", re.compile("rejected.*data.n != 0"))
    send('{"n": 0}', "till", "its filter does not match")
    send(f'{{"n": 1, "id": {BIG_ID}}}', "till", "delivered")
    assert str(BIG_ID) in (engine.site.folder / "out.jsonl").read_text()
    latest = engine.get("/pipelines/shop/packets", limit=1)["packets"][0]
    href = f"#/p/shop/packets/{latest['packet_id']}"
    expect(card.get_by_role("link", name="Inspect it")).to_have_attribute("href", href)

    data.fill("")
    card.locator("select").select_option("web")
    ui.button("Use the latest packet's data").click()
    expect(data).to_have_value(re.compile(f'"id": {BIG_ID}'))
    expect(card.locator("select")).to_have_value("till")


@pytest.mark.parametrize("motion", ["no-preference", "reduce"])
def test_traffic_lights_its_edges_and_sends_dots(browser, engine, long, motion):
    with tab(browser, engine.url, reduced_motion=motion) as ui:
        page = ui.open("/p/long")
        expect(node(page, "input")).to_be_visible()
        expect(page.locator(".dots > i")).to_have_count(0)
        engine.push("long", {})
        moving = page.wait_for_function(
            "() => document.querySelector('.wire.lit') && [document.querySelector('.dots > i')]"
        )
        assert moving.evaluate("([dot]) => dot !== null") == (motion != "reduce")


def test_a_busy_pipeline_has_dots_but_no_animation(browser, engine):
    flood = {"command": "sh", "args": ["-c", "while seq 200; do sleep 0.5; done"]}
    engine.start("busy", input={"via": "command", "with": flood}, output={"to": "stdout"})
    with tab(browser, engine.url, reduced_motion="no-preference") as ui:
        dots = ui.open("/p/busy").locator(".dots > i")
        expect(dots).to_have_attribute("style", re.compile("translate"))
        assert not dots.evaluate("dot => dot.getAnimations().length")
        engine.post("/pipelines/busy/stop", now=True)
        expect(dots).to_have_count(0)


def test_a_long_name_shows_its_end(ui, engine):
    engine.start("wordy", nodes={"reserve_in_the_warehouse_2": SAME}, output={"to": "stdout"})
    name = node(ui.open("/p/wordy"), "reserve_in_the_warehouse_2").locator("strong")
    assert name.evaluate("e => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight")


def test_a_step_named_in_the_address_is_sought_in_the_frames_full_height(ui, engine):
    nodes = {f"side_{nth}": SAME | {"from": "input"} for nth in range(5)}
    engine.start("tall", nodes=nodes, output={"from": list(nodes), "to": "stdout"})
    page = ui.open("/p/tall?node=side_4")
    expect(node(page, "side_4")).to_be_visible()
    frame = page.locator("pipo-viewport").bounding_box()
    assert all(node(page, id).bounding_box()["y"] > frame["y"] for id in nodes)


def test_a_large_graph_by_keyboard_and_mouse(ui, long):
    page = ui.open("/p/long")
    expect(node(page, "input")).to_be_in_viewport()
    expect(node(page, "output")).not_to_be_in_viewport()
    page.get_by_label("The steps of long").focus()
    for _ in range(12):
        page.keyboard.press("Tab")
    expect(node(page, "step_10")).to_be_in_viewport(ratio=0.99)
    expect(node(page, "input")).not_to_be_in_viewport()

    before = node(page, "step_10").bounding_box()
    x, y = before["x"] + 50, before["y"] + 30
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 100, y, steps=5)
    page.mouse.up()
    assert node(page, "step_10").bounding_box()["x"] == pytest.approx(before["x"] - 100, abs=1)
    assert "node=" not in page.url

    dragged = camera(page)
    page.mouse.wheel(0, 100)
    page.wait_for_function("() => scrollY > 0")
    assert camera(page) == dragged
    ui.button("Zoom in").click()
    assert node(page, "step_10").bounding_box()["width"] > before["width"]
    ui.button("Fit").click()
    for id in ("input", "output"):
        expect(node(page, id)).to_be_in_viewport()


def test_on_a_phone_two_fingers_zoom_and_one_scrolls_the_page(browser, engine, long):
    with tab(browser, engine.url, viewport=PHONE, has_touch=True) as ui:
        page = ui.open("/p/long?node=step_20")
        page.locator("pipo-viewport").scroll_into_view_if_needed()
        expect(node(page, "step_20")).to_be_in_viewport()
        before, screen = node(page, "step_20").bounding_box(), page.context.new_cdp_session(page)

        def touch(fingers_at):
            for nth, type in enumerate(["touchStart", *["touchMove"] * 5]):
                points = [{"x": x, "y": before["y"] + y} for x, y in fingers_at(nth * 15)]
                screen.send("Input.dispatchTouchEvent", {"type": type, "touchPoints": points})
            screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

        touch(lambda far: [(150 - far, 0), (230 + far, 0)])
        assert node(page, "step_20").bounding_box()["width"] > 1.5 * before["width"]
        scrolled = page.evaluate("scrollY")
        touch(lambda far: [(190, -far)])
        page.wait_for_function("from => scrollY > from", arg=scrolled)
