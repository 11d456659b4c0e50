"""The list of packets and the inspector, with every action that they offer."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import BIG_ID, MARKUP
from tests.support.process import wait_for
from tests.support.workspace import to_file

FUNCTIONS = """
def tidy(data, meta):
    kept = {key: value for key, value in data.items() if key != "card"}
    return kept | {"name": data.get("name", "").strip(), "note": None}

def charge(data, meta):
    if meta["attempt"] <= data.get("fails", 0):
        raise ValueError(data.get("why", "the bank said no"))
    return data
"""
PASS = {"transform": "map", "with": {"data": "${data}"}}
FAIL = {"transform": "map", "with": {"data": "${iso(data.at)}"}}


@pytest.fixture(scope="module")
def shop(engine):
    (engine.site.folder / "shop.py").write_text(FUNCTIONS)
    nodes = {
        "tidy": {"transform": "fn.tidy"},
        "keep": {"filter": "!data.spam"},
        "charge": {"transform": "fn.charge", "on_error": {"retry": 4, "delay": "5ms"}},
    }
    input = {"via": "push", "validate": ["!data.invalid"]}
    sink = to_file("failed.jsonl")
    start(engine, "shop", fn="./shop.py", input=input, nodes=nodes, dead_letter=sink)
    return "shop"


def start(engine, name, **definition):
    engine.start(name, **{"output": to_file(f"{name}.jsonl")} | definition)


def reached(engine, name, data, state):
    id = engine.push(name, data)
    wait_for(lambda: trace(engine, name, id)["packet"]["state"] == state)
    return id


def trace(engine, name, id):
    return engine.get(f"/pipelines/{name}/packets/{id}")


def inspect(ui, name, id, title):
    ui.open(f"/p/{name}/packets/{id}")
    return says(ui, title)


def says(ui, title):
    verdict = ui.page.get_by_role("region", name="Verdict")
    expect(verdict.get_by_role("heading")).to_have_text(title)
    return verdict


def mend(engine, name, **definition):
    ends = {"input": {"via": "push"}, "output": to_file(f"{name}.jsonl")}
    file = Path(engine.site.write(name, **ends, **definition))
    engine.post(f"/pipelines/{name}/apply", source=file.read_text())


def test_the_list_filters_pages_and_holds_still(ui, engine):
    start(engine, "list", nodes={"keep": {"filter": "data.n > 1"}})
    page = ui.open("/p/list/packets")
    expect(page.get_by_text("No packets yet")).to_be_visible()
    ids = [engine.push("list", {"n": n, "id": BIG_ID, "text": MARKUP}) for n in range(53)]
    rows = page.locator("tbody tr")
    expect(rows.first).to_contain_text(f'{{"n":52,"id":{BIG_ID},"text":"{MARKUP}"}}')
    expect(rows).to_have_count(50)

    rows.first.hover()
    newest = engine.push("list", {"n": 99})
    expect(page.get_by_text("Held still for you")).to_be_visible()
    expect(rows.first).to_contain_text(ids[-1])
    page.mouse.move(0, 0)
    expect(rows.first).to_contain_text(newest)

    page.get_by_role("link", name="Older").click()
    expect(rows).to_have_count(4)
    page.get_by_role("link", name="Filtered 2").click()
    expect(rows).to_have_count(2)
    ui.audit()
    rows.last.click()
    says(ui, "Filtered out at keep")
    page.get_by_role("link", name="All packets").click()
    expect(page).to_have_url(re.compile(r"packets\?state=filtered$"))


def test_a_search_finds_content_and_ids_within_a_time_range(ui, engine, shop):
    id = reached(engine, shop, {"name": "Zebedee"}, "delivered")
    page = ui.open(f"/p/{shop}/packets")
    box, rows = page.get_by_role("searchbox"), page.locator("tbody tr")
    box.fill("zebed")
    box.press("Enter")
    expect(rows.locator("mark")).to_have_text("Zebed")
    expect(page.get_by_text("1 match. Nothing older matches.")).to_be_visible()
    ui.audit()
    page.get_by_label("Received").select_option("Between…")
    page.get_by_label("To", exact=True).fill("2020-01-01T00:00")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    ui.audit()
    page.get_by_label("Received").select_option("Last hour")
    box.fill(id.lower())
    ui.button("Search").click()
    expect(page).to_have_url(re.compile(f"search={id.lower()}"))
    expect(rows).to_have_count(1)


def test_a_long_search_says_how_far_it_got_and_goes_on(ui, engine):
    start(engine, "hay")
    for n in range(18):
        engine.push("hay", {"straw": n})
    # One packet to an answer, as when the engine's time is up.
    ui.page.route(
        re.compile("search=straw"),
        lambda route: route.continue_(url=re.sub(r"limit=\d+", "limit=1", route.request.url)),
    )
    page = ui.open("/p/hay/packets?search=straw")
    expect(page.get_by_text("15 matches. Looked back to")).to_be_visible()
    ui.button("Look further back").click()
    expect(page.get_by_text("18 matches. Nothing older matches.")).to_be_visible()


def test_steps_show_what_they_did_and_can_be_rerun(ui, engine, shop):
    id = reached(
        engine, shop, {"id": BIG_ID, "name": " Ada", "card": MARKUP, "fails": 1}, "delivered"
    )
    expect(inspect(ui, shop, id, "Delivered")).to_contain_text("with 1 retry")
    steps = ui.page.locator(".step")
    expect(steps.first).to_contain_text(f"id: {BIG_ID}")
    expect(steps.nth(1).locator(".changes li")).to_have_text(
        ['~changed name: " Ada" → "Ada"', "+set note: null", f'−removed card was "{MARKUP}"']  # noqa: RUF001
    )
    steps.nth(1).get_by_text("The whole data").click()
    expect(steps.nth(1).locator(".marked")).to_have_count(2)
    expect(steps.nth(3)).to_contain_text(re.compile("2 attempts.*Attempt 1 .*the bank said no"))

    ui.button("Rerun from here: charge").click()
    plan = ui.page.get_by_role("list", name="The plan").get_by_role("listitem")
    expect(plan).to_have_text(["charge transform: fn.charge", "output to: fileWrites"])
    assert "packet.rerun" not in str(trace(engine, shop, id))
    ui.audit()
    ui.button("Rerun").click()
    expect(steps.filter(has_text="written")).to_have_count(2)
    ui.audit()


def test_a_rerun_flags_calls_and_may_take_the_current_version(ui, engine):
    start(engine, "old", nodes={"first": PASS})
    id = reached(engine, "old", {}, "delivered")
    call = {"tap": "http", "with": {"url": f"{engine.url}/api/health", "method": "GET"}}
    mend(engine, "old", nodes={"first": PASS, "call": call})
    inspect(ui, "old", id, "Delivered")
    ui.button("Rerun from here: first").click()
    plan = ui.page.get_by_role("list", name="The plan")
    expect(plan).to_contain_text("Reaches outside")
    ui.page.get_by_label("v1, which it ran on").check()
    expect(plan.get_by_role("listitem")).to_have_count(2)
    ui.page.get_by_label("v2, the current version").check()
    expect(plan.get_by_role("listitem")).to_have_count(3)
    ui.button("Rerun").click()
    expect(ui.page.get_by_text("on v2")).to_be_visible()


def test_a_dead_letter_says_why_and_is_replayed_and_purged(ui, engine, shop):
    id = reached(engine, shop, {"fails": 9, "why": MARKUP}, "dead_lettered")
    expect(inspect(ui, shop, id, "Dead-lettered at charge")).to_contain_text(MARKUP)
    letters = ui.page.get_by_role("region", name="Letter to the dead_letter sink")
    expect(letters).to_contain_text("written")
    ui.page.get_by_text("1 earlier attempt").click()
    expect(ui.page.locator(".attempts li")).to_have_count(4)
    ui.audit()
    for _ in ("the button", "its question"):
        ui.button("Replay").click()
    expect(letters).to_have_count(2)
    for _ in ("the button", "its question"):
        ui.button("Purge").click()
    expect(ui.page.get_by_role("heading", name="Purged")).to_be_visible()


def test_a_rejected_and_a_missing_packet(ui, engine, shop):
    answer = engine.client.post(f"/api/pipelines/{shop}/push", json={"data": {"invalid": True}})
    verdict = inspect(ui, shop, answer.json()["packet_id"], "Rejected at input")
    expect(verdict).to_contain_text("!data.invalid")
    ui.allow_refusals(404)
    expect(ui.open(f"/p/{shop}/packets/nope").get_by_text("There is no packet")).to_be_visible()


def test_waiting_packets_are_resolved_in_place(ui, engine):
    keys = {"agent": {"control": True}, "errors": {"then": "agent"}}
    start(engine, "desk", nodes={"date": FAIL}, **keys)
    ids = [reached(engine, "desk", {"at": "junk"}, "escalated") for _ in range(4)]
    mend(engine, "desk", nodes={"date": PASS}, **keys)

    ui.open("/p/desk/packets").get_by_role("link", name="Pending 4").click()
    expect(ui.page.locator("tbody tr")).to_have_count(4)
    inspect(ui, "desk", ids[0], "Escalated at date")
    ui.button("Resolve…").click()
    ui.page.get_by_label("Reason").fill(MARKUP)
    ui.page.get_by_label("Decided by").fill("Ada")
    ui.audit()
    ui.button("Resolve").click()
    says(ui, "Delivered")
    expect(ui.page.get_by_text(f"resolved by Ada: retry ({MARKUP})")).to_be_visible()

    page = ui.open("/p/desk/packets?state=escalated")
    ui.button(f"Resolve {ids[1]}").click()
    page.get_by_role("radio", name="Drop").check()
    ui.button("Resolve").click()
    expect(page.locator("tbody tr")).to_have_count(2)
    ui.button("Resolve these 2…").click()
    page.get_by_role("radio", name="Dead-letter").check()
    page.get_by_label("The version that accepted it").check()
    ui.button("Resolve").click()
    expect(page.get_by_text("No packets here")).to_be_visible()
    ends = [trace(engine, "desk", id)["packet"] for id in ids[1:]]
    assert [each["state"] for each in ends] == ["filtered", "dead_lettered", "dead_lettered"]
    assert ends[-1]["version"] == 1


def test_copies_are_resolved_and_acked_one_by_one(ui, engine):
    nodes = {"left": PASS, "right": FAIL | {"from": "input", "on_error": {"then": "block"}}}
    output = to_file("fan.jsonl") | {"from": ["left", "right"]}
    start(
        engine, "fan", nodes=nodes, output=output, delivered={"check": "external", "within": "1h"}
    )
    id = engine.push("fan", {"at": "junk"})
    inspect(ui, "fan", id, "A copy is blocked at right")
    ui.audit()
    ui.button("Resolve…").click()
    ui.page.get_by_role("radio", name="Drop").check()
    ui.button("Resolve").click()
    says(ui, "A copy is waiting for an ack")
    ui.page.get_by_role("link", name=f"{id}:left").click()
    says(ui, "Waiting for an ack")
    ui.button("Acknowledge…").click()
    ui.button("Acknowledge").click()
    says(ui, "Delivered")
    ui.page.get_by_role("link", name=id, exact=True).click()
    expect(says(ui, "Delivered")).to_contain_text("2 copies: 1 delivered, 1 filtered")


def test_a_packet_that_waits_for_its_batch_says_so(ui, engine):
    start(engine, "crate", output=to_file("crate.jsonl") | {"batch": {"size": 2, "within": "1h"}})
    page = ui.open("/p/crate")
    page.get_by_label("Data, as JSON").fill("{}")
    ui.button("Send").click()
    expect(page.locator("pipo-outcome")).to_contain_text("at output")
    page.get_by_role("link", name="Inspect it").click()
    says(ui, "Waiting for its batch")
    ui.audit()

    ui.open("/p/crate/packets")
    states = page.get_by_role("navigation", name="Packets by state")
    states.get_by_role("link", name="Pending 1").click()
    states.get_by_role("link", name="Writing 1").click()
    expect(page.locator("tbody tr")).to_have_count(1)


def test_a_chain_is_followed_both_ways(ui, engine):
    retrying = {"retry": "forever", "delay": "300ms"}
    output = {"to": "pipeline", "with": {"pipeline": "store"}, "on_error": retrying}
    start(engine, "intake", output=output)
    id = engine.push("intake", {"n": 1})
    inspect(ui, "intake", id, "Retrying at output")
    ui.button("Resolve…").click()
    expect(ui.page.get_by_role("radio", name="Drop")).to_be_disabled()
    ui.button("Cancel").click()
    start(engine, "store", input={"via": "pipeline", "with": {"from": ["intake"]}})
    ui.page.get_by_role("link", name="a packet of store").click()
    ui.page.get_by_role("link", name="a packet of intake").click()
    expect(ui.page).to_have_url(re.compile(f"/p/intake/packets/{id}$"))


def test_a_fixture_is_overwritten_only_after_asking(ui, engine, shop):
    file = engine.site.folder / "fixtures" / "ada.json"
    ui.allow_refusals(409)

    def save(name):
        inspect(ui, shop, reached(engine, shop, {"name": name}, "delivered"), "Delivered")
        expect(ui.page.locator(".step").first).to_contain_text(name)
        ui.button("Save as fixture").click()
        ui.page.get_by_label("Name").fill("ada")
        ui.audit()
        ui.button("Save").click()

    save("first")
    expect(ui.page.get_by_text(f"Saved {file}")).to_be_visible()
    expect(ui.page.get_by_text(f"pipo test {engine.site.folder}/shop.pipo")).to_be_visible()
    save("second")
    expect(ui.page.get_by_text("Overwrite that fixture?")).to_be_visible()
    assert json.loads(file.read_text())["data"] == {"name": "first"}
    ui.button("Overwrite").click()
    expect(ui.page.get_by_text(f"Replaced {file}")).to_be_visible()
    assert json.loads(file.read_text())["data"] == {"name": "second"}


def test_a_long_trace_with_large_data_stays_small(ui, engine):
    grow = {"transform": "map", "with": {"data": {"n": "${data.n + 1}", "pad": "${data.pad}"}}}
    loop = {"back_to": "grow", "until": "data.n >= 120", "max": 200}
    start(engine, "long", nodes={"grow": grow | {"loop": loop}})
    id = reached(engine, "long", {"n": 0, "pad": "x" * 60_000}, "delivered")
    inspect(ui, "long", id, "Delivered")
    page = ui.page
    expect(page.locator(".step")).to_have_count(51)
    page.get_by_role("link", name="Load all of it").click()
    expect(page.get_by_text("n: 119 → 120")).to_be_visible()
    expect(page.get_by_text("Too large to show")).to_have_count(0)
    page.get_by_role("button", name="steps left").click()
    expect(page.locator(".step")).to_have_count(101)


def test_a_stopped_pipeline_shows_what_is_withheld_or_cleared(ui, engine):
    secret = engine.site.folder / "token"
    secret.write_text("a-long-secret")
    start(engine, "vault", secrets={"token": f"file:{secret}"}, nodes={"pass": PASS})
    id = reached(engine, "vault", {"token": "a-long-secret"}, "delivered")
    engine.post("/pipelines/vault/stop")
    wait_for(lambda: engine.get("/pipelines/vault")["state"] == "stopped")
    secret.unlink()
    inspect(ui, "vault", id, "Delivered")
    expect(ui.page.get_by_text("Data is withheld")).to_be_visible()
    expect(ui.button("Rerun from here: pass")).to_be_disabled()
    expect(ui.button("Save as fixture")).to_have_count(0)
    journal = engine.site.home / "pipelines" / "vault" / "journal.db"
    engine.site.query("update steps set payloads = null", db=journal)
    ui.page.get_by_role("link", name="All packets").click()
    ui.page.get_by_role("link", name=id).press("Enter")
    expect(ui.page.get_by_text("Its data is no longer kept")).to_be_visible()
    expect(ui.page.locator("pipo-inspector")).to_be_focused()
    ui.allow_refusals(404, 500)
    for file in journal.parent.glob("journal.db*"):
        file.write_text("damaged " * 100)
    expect(ui.page.get_by_text("No packets to show")).to_be_visible()


def test_a_trace_that_is_abridged_says_so(ui, engine):
    (engine.site.folder / "again.py").write_text("def count(data, meta):\n    return data + 1\n")
    loop = {"back_to": "count", "until": "data >= 450", "max": 500}
    start(
        engine, "again", fn="./again.py", nodes={"count": {"transform": "fn.count", "loop": loop}}
    )
    inspect(ui, "again", reached(engine, "again", 0, "delivered"), "Delivered")
    expect(ui.page.get_by_text("too long to show in full")).to_be_visible()
