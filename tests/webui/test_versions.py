"""The Versions and Agent feed tabs, and the listings that they are made of."""

import re

from playwright.sync_api import expect

from tests.support.browser import MARKUP

TEXT = """\
pipo: 1
name: {name}
# Greets whoever comes.
input:
  via: push
nodes:
  greet:
    from: input
    transform: map
    with:
      data:
        text: "{greeting} ${{data.name}}"
  dated:
    from: greet
    filter: data.text != 'Hello nobody' || iso(data.text) != ''
    on_error: {{retry: 0, then: agent}}
output:
  from: dated
  to: file
  with: {{path: {name}.jsonl}}
agent:
  control: true
  edit: [nodes.greet]
  verify: last 20
"""


def text_of(name, greeting):
    return TEXT.format(name=name, greeting=greeting)


def start(engine, name):
    file = engine.site.folder / f"{name}.pipo"
    file.write_text(text_of(name, "Hello"))
    engine.post("/pipelines", file=str(file))


def propose(engine, name, greeting, **terms):
    usual = {"base_version": engine.get(f"/pipelines/{name}")["version"], "reason": greeting}
    return engine.post(
        f"/pipelines/{name}/proposals", source=text_of(name, greeting), **usual | terms
    )


def test_versions_are_read_compared_and_rolled_back(engine, ui):
    start(engine, "greeter")
    propose(engine, "greeter", "Hi", reason=MARKUP, by="ada")
    propose(engine, "greeter", "Yo")
    page = ui.open("/p/greeter/versions")
    history = page.get_by_role("navigation", name="Versions")
    expect(history).to_contain_text(MARKUP)
    expect(page.locator("del")).to_contain_text("Hi")
    expect(page.locator(".added .gutter")).to_have_attribute("data-numbers", "   12 +")
    page.get_by_label("Compared with version").fill("1")
    page.keyboard.press("Enter")
    expect(page.locator("del")).to_contain_text("Hello")
    ui.audit()

    history.get_by_role("link", name="v1").click()
    expect(page.locator(".yaml-comment")).to_have_text("# Greets whoever comes.")
    ui.button("Roll back to v1").click()
    expect(page.get_by_role("dialog").locator("del")).to_contain_text("Yo")
    ui.button("Roll back").click()
    expect(page.get_by_role("heading", name="Version 4")).to_be_visible()
    assert engine.get("/pipelines/greeter/versions/4")["definition"] == text_of("greeter", "Hello")

    engine.post("/pipelines/greeter/stop")
    history.get_by_role("link", name="v2").click()
    expect(ui.button("Roll back to v2")).to_be_disabled()


def test_a_rollback_restarts_only_if_allowed_and_then_shows_the_new_version(engine, ui):
    gate = engine.site.folder / "gate"
    waiting = {"command": "sh", "args": ["-c", f"until [ -e {gate} ]; do sleep 0.1; done"]}
    slow = {"x": {"tap": "exec", "with": waiting}}
    engine.start("wide", nodes=slow, concurrency=1)
    engine.site.write("wide", input={"via": "push"}, nodes=slow, concurrency=2)
    engine.post("/pipelines/wide/restart")
    ui.allow_refusals(409)
    page = ui.open("/p/wide/versions/1")
    ui.button("Roll back to v1").click()
    ui.button("Roll back").click()
    expect(page.get_by_role("alert")).to_contain_text(re.compile("needs a restart.*the box"))
    ui.audit()
    page.get_by_label("Restart the pipeline").check()
    engine.push("wide", {})
    ui.button("Roll back").click()
    expect(page.get_by_text("There is no version 3 yet")).to_be_visible()
    ui.audit()
    gate.touch()
    expect(page.get_by_role("heading", name="Version 3", exact=True)).to_be_visible()
    expect(page.get_by_text("in force", exact=True)).to_be_visible()


def test_the_feed_tells_of_proposals_and_takes_decisions(engine, ui):
    start(engine, "fed")
    page = ui.open("/p/fed/feed")
    expect(page.get_by_text("No agent has been here yet")).to_be_visible()
    engine.push("fed", {"name": "Ada"})
    stuck = engine.push("fed", {"name": "nobody"})
    engine.wait_for_stats("fed", delivered=1, escalated=1)
    engine.post("/pipelines/fed/resolve", ids=[stuck], action="drop", by="ada")
    agent = {"by": "helper", "by_kind": "agent", "hold_because": "it is shy"}
    broken = propose(engine, "fed", "${iso(data.name)}", reason="Dates", **agent)
    other = propose(engine, "fed", "Howdy", apply=False)
    held = propose(engine, "fed", "Hi\u202e", reason=MARKUP, **agent)

    ui.open(f"/p/fed/feed/{other['id']}")
    ui.button("Reject").click()
    page.get_by_label("Reason").fill("Too folksy")
    ui.button("Reject").click()
    expect(page.get_by_text("Why it was rejected")).to_be_visible()
    assert engine.get(f"/pipelines/fed/proposals/{other['id']}")["decision"] == "Too folksy"

    ui.open(f"/p/fed/feed/{broken['id']}")
    expect(page.get_by_text("1 diverged")).to_be_visible()
    expect(page.get_by_text(f"{stuck} was escalated at dated")).to_be_visible()
    expect(page.get_by_text(f"ada dropped {stuck}")).to_be_visible()
    page.get_by_role("article").filter(has_text=MARKUP).get_by_text("Review").click()
    expect(page).to_have_url(re.compile(held["id"]))
    expect(page.locator("ins")).to_contain_text("Hi⟨U+202E⟩")
    expect(page.get_by_text("It is shy")).to_be_visible()
    expect(page.get_by_text("1 passed")).to_be_visible()
    ui.audit()
    ui.button("Apply").click()
    expect(page.get_by_text("put v2 in force")).to_be_visible()
    assert engine.get("/proposals") == {"proposals": [], "unread": []}


def test_a_pipeline_that_never_started_has_empty_tabs(engine, ui):
    file = engine.site.write("unborn", secrets={"key": "file:ABSENT"}, input={"via": "push"})
    assert engine.client.post("/api/pipelines", json={"file": file}).is_error
    ui.allow_refusals(404)
    expect(ui.open("/p/unborn").get_by_role("heading", name="Flow")).to_be_visible()
    ui.audit()
    expect(ui.open("/p/unborn/packets").get_by_text("No packets to show")).to_be_visible()
    expect(ui.open("/p/unborn/dlq").get_by_role("alert")).to_contain_text("ABSENT")
    expect(ui.open("/p/unborn/logs").get_by_role("log")).to_contain_text("ABSENT")
    expect(ui.open("/p/unborn/versions").get_by_text("No version yet")).to_be_visible()
    expect(ui.open("/p/unborn/feed").get_by_text("No agent has been here yet")).to_be_visible()


def test_highlighting_keeps_every_character(ui):
    lines = [
        "- url: http://a/#b # why",
        "  prompt: |",
        "    not: a key # nor a comment ${data.x}",
        "  on: {retry: 3, say: 'it''s # fine'}",
        "'open \"${",
        "",
    ]
    code = "async lines => (await import('/ui/source/yaml.js')).highlight(lines)"
    tokens = ui.open("/nowhere").evaluate(code, lines)
    assert ["".join(each["text"] for each in line) for line in tokens] == lines

    def of_kind(kind):
        return [each["text"] for line in tokens for each in line if each.get("kind") == kind]

    assert of_kind("key") == ["url", "prompt", "on", "retry", "say"]
    assert (of_kind("comment"), of_kind("template")) == (["# why"], ["${data.x}"])


def test_a_diff_numbers_both_sides_and_names_other_files(ui):
    diff = "--- a v1\n+++ a v2\n@@ -4,2 +4,2 @@\n same\n--- old\n+++ new\n"
    code = """async diff => {
      await import("/ui/diffs/diff.js");
      document.body.append(Object.assign(document.createElement("pipo-diff"), { diff }));
    }"""
    page = ui.open("/nowhere")
    page.evaluate(code, {"diff": diff, "files_changed": ["tidy.js"]})
    expect(page.locator("del, ins")).to_have_text(["-- old", "++ new"])
    gutters = page.locator(".gutter").evaluate_all("all => all.map(each => each.dataset.numbers)")
    assert [each.split()[:-1] for each in gutters] == [[], ["4"], ["5"], ["5"]]
    expect(page.get_by_text("tidy.js")).to_be_visible()
