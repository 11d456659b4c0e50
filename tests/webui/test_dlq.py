import itertools

import pytest
from playwright.sync_api import expect

from tests.support.browser import BIG_ID, MARKUP
from tests.support.workspace import to_file

NAMES = (f"letters-{n}" for n in itertools.count())


def nodes(*, fixed=False, then="dead_letter"):
    """A packet with a bad `at` fails at `stamp`, and one with a bad `due` at `plan`."""

    def dating(key):
        data = "${data}" if fixed else {"due": "${data.due}", key: f"${{iso(data.{key})}}"}
        policy = {"message": f"no date in {key}: ${{data.{key}}}", "then": then}
        return {"transform": "map", "with": {"data": data}, "on_error": policy}

    return {"stamp": dating("at"), "plan": dating("due")}


class Office:
    def __init__(self, engine, ui, **options):
        self.engine, self.name, self.page, self._ui = engine, next(NAMES), ui.page, ui
        engine.start(self.name, nodes=nodes(**options), output=to_file(f"{self.name}.jsonl"))

    def fail(self, at=0, due=0, *, dead):
        packets = [{"at": f"day x{n}", "id": BIG_ID} for n in range(at)]
        packets += [{"at": 0, "due": MARKUP}] * due
        ids = [self.engine.push(self.name, data) for data in packets]
        self.expect(dead_lettered=dead)
        return ids

    def expect(self, **stats):
        self.engine.wait_for_stats(self.name, **stats)

    def open(self):
        self._ui.open(f"/p/{self.name}/dlq")

    def come_back(self):
        """To the same address, with nothing remembered."""
        address = self.page.url
        self._ui.open(f"/p/{self.name}/elsewhere")
        expect(self.page.locator("pipo-dlq")).to_have_count(0)
        self.page.goto(address)

    def group(self, node):
        return self.page.locator(".cause").filter(has=self.page.get_by_text(node, exact=True))

    def agree(self, title, label):
        self.page.get_by_role("dialog", name=title).get_by_role("button", name=label).click()
        expect(self.page.get_by_role("dialog")).to_have_count(0)


@pytest.fixture
def office(engine, ui):
    office = Office(engine, ui)
    yield office
    engine.post(f"/pipelines/{office.name}/stop")


def test_groups_open_to_their_letters_a_page_at_a_time(office, ui):
    ids = office.fail(at=22, due=1, dead=23)
    office.open()
    expect(ui.page.get_by_role("heading", name="23 dead letters with 2 causes")).to_be_visible()
    expect(office.group("plan")).to_contain_text(MARKUP)
    expect(office.group("stamp").locator(".hint")).not_to_be_empty()

    office.group("stamp").get_by_role("button", name="no date in at").press("Enter")
    rows = office.group("stamp").get_by_role("listitem")
    expect(rows).to_have_count(20)
    expect(rows.first).to_contain_text(str(BIG_ID))
    ui.audit()
    ui.page.get_by_role("link", name="Older").click()
    expect(rows).to_have_count(2)
    office.come_back()
    link = rows.last.get_by_role("link")
    expect(link).to_have_attribute("href", f"#/p/{office.name}/packets/{ids[0]}")


def test_a_purge_takes_one_a_selection_a_group_or_all_and_only_what_it_counted(office, ui):
    ids = office.fail(at=5, due=1, dead=6)
    office.open()
    office.group("stamp").get_by_role("button", name="no date in at").click()
    ui.button(f"Purge {ids[0]}").click()
    office.agree("Purge 1 dead letter?", "Cancel")
    ui.button(f"Purge {ids[0]}").click()
    office.agree("Purge 1 dead letter?", "Purge")
    expect(ui.page.get_by_role("link", name=ids[0])).to_have_count(0)

    ui.page.get_by_label("Select all on this page").check()
    for id in ids[1:3]:
        ui.page.get_by_label(f"Select {id}").uncheck()
    ui.button("Purge selected").click()
    office.agree("Purge 2 dead letters?", "Purge")
    expect(office.group("stamp").get_by_role("link")).to_have_text([ids[2], ids[1]])
    expect(ui.page.get_by_role("heading", name="3 dead letters")).to_be_visible()

    ui.button("Purge the group at stamp").click()
    (late,) = office.fail(at=1, dead=4)
    office.agree("Purge 2 dead letters?", "Purge")
    expect(office.group("stamp").get_by_role("link")).to_have_text([late])

    ui.button("Purge all").click()
    office.agree("Purge 2 dead letters?", "Purge")
    expect(ui.page.get_by_text("No dead letters")).to_be_visible()
    expect(ui.page.locator("pipo-dlq > div")).to_be_focused()
    ui.audit()


def test_a_replay_offers_the_current_version_once_there_is_a_newer_one(office, ui):
    ids = office.fail(at=2, due=1, dead=3)
    office.open()
    ui.button("Replay the group at plan").click()
    expect(ui.page.get_by_role("radio")).to_have_count(0)
    office.agree("Replay 1 dead letter?", "Replay")
    expect(ui.page.get_by_text("Sent 1 packet")).to_be_visible()

    only_stamp = {"stamp": nodes(fixed=True)["stamp"]}
    output = to_file(f"{office.name}.jsonl")
    file = office.engine.site.write(
        office.name, input={"via": "push"}, nodes=only_stamp, output=output
    )
    with open(file) as fixed:
        office.engine.post(f"/pipelines/{office.name}/apply", source=fixed.read())
    expect(office.group("stamp")).to_contain_text("since v1")

    office.group("stamp").get_by_role("button", name="no date in at").click()
    ui.button(f"Replay {ids[0]}").click()
    ui.page.get_by_label("The version that it failed on").check()
    ui.audit()
    office.agree("Replay 1 dead letter?", "Replay")
    office.expect(dead_lettered=3, delivered=0)

    office.come_back()
    ui.button("Replay all").click()
    expect(ui.page.get_by_label("v2, the current version")).to_be_checked()
    office.agree("Replay 3 dead letters?", "Replay")
    expect(ui.page.get_by_text("which version 2 does not have")).to_be_visible()
    office.expect(dead_lettered=1, delivered=2)


def test_new_letters_appear_and_a_stopped_pipeline_still_shows_them(office, ui):
    office.open()
    expect(ui.page.get_by_text("No dead letters")).to_be_visible()
    office.fail(at=1, dead=1)
    expect(ui.button("Replay all")).to_be_enabled()
    office.engine.post(f"/pipelines/{office.name}/stop")
    expect(ui.button("Replay all")).to_be_disabled()
    office.come_back()
    expect(office.group("stamp")).to_contain_text("no date in at: day x0")


def test_an_address_narrows_the_groups_to_one_step(office, ui):
    office.fail(at=1, due=1, dead=2)
    ui.open(f"/p/{office.name}/dlq?node=plan")
    expect(ui.page.locator(".cause .traits code")).to_have_text(["plan"])
    expect(ui.button("Purge all")).to_have_count(0)
    expect(ui.page.get_by_text("Showing only those at plan")).to_be_visible()
    ui.audit()
    ui.page.get_by_role("link", name="Show every step").click()
    expect(ui.page.locator(".cause")).to_have_count(2)


def test_a_line_leads_to_packets_that_wait_for_a_decision(engine, ui):
    office = Office(engine, ui, then="block")
    office.fail(at=1, dead=0)
    office.open()
    link = ui.page.locator("pipo-dlq").get_by_role("link", name="1 blocked packet")
    expect(link).to_have_attribute("href", f"#/p/{office.name}/packets?state=blocked")
