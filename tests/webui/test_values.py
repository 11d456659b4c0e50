"""The JSON viewer, with values that are too large, long or deep to draw whole."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import BIG_ID, MARKUP

SHOW = """async ([code, marked]) => {
  const { readJson } = await import("/ui/core/json.js");
  await import("/ui/values/value.js");
  await (await import("/ui/core/styles.js")).stylesLoaded();
  const viewer = document.querySelector("pipo-value") ?? document.createElement("pipo-value");
  viewer.update({ value: readJson(code), marked });
  if (!viewer.isConnected) document.querySelector("main").append(viewer);
}"""


@pytest.fixture
def show(ui):
    page = ui.open("/nowhere")
    expect(page.get_by_text("There is no such page")).to_be_visible()

    def show(text, marked=()):
        page.evaluate(SHOW, [text, [*marked]])
        return page.locator("pipo-value")

    return show


def test_values_are_shown_and_copied_exactly(ui, show):
    ui.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    viewer = show(f'{{"id":{BIG_ID},"{MARKUP}":"{MARKUP}","":null,"none":[],"__proto__":false}}')
    expect(viewer.locator(".leaf")).to_have_text(
        [f"id: {BIG_ID}", f'{MARKUP}: "{MARKUP}"', '"": null', "none: []", "__proto__: false"]
    )
    ui.button("Copy data").click()
    expect(ui.page.get_by_text("Copied")).to_be_visible()
    assert f'"id": {BIG_ID}' in ui.page.evaluate("navigator.clipboard.readText()")
    ui.audit()


def test_a_long_list_is_paged_within_bounds(ui, show):
    viewer = show(str([*range(50_000)]))
    for _ in range(5):
        viewer.get_by_role("button", name="Show more").click()
    expect(viewer).to_contain_text("519: 519")
    assert viewer.locator(".line").count() < 310
    ui.button("Go to the end").press("Enter")
    expect(viewer).to_contain_text("49999: 49999")
    expect(viewer.get_by_role("group")).to_be_focused()
    viewer.get_by_role("button", name="Show earlier").click()
    expect(viewer).to_contain_text("49880: 49880")


def test_a_huge_text_is_shown_bit_by_bit(ui, show):
    viewer = show(f'"{"x" * 1_000_000}"')
    ui.button("Show more (999,700 characters left)").click()
    expect(viewer).to_contain_text("997,600 characters left")
    assert len(viewer.inner_text()) < 3000


def test_the_bottom_of_a_deep_value_is_a_few_clicks_away(ui, show):
    viewer = show('{"a":' * 200 + '"bottom"' + "}" * 200)
    for _ in range(6):
        viewer.get_by_role("button", expanded=False).and_(viewer.locator(".fold")).click()
    expect(viewer.locator(".leaf")).to_have_text('a: "bottom"')
    ui.audit()


def test_marks_and_folds_outlast_a_new_value(show):
    text, marked = '{"a":{"b c":[1,2],"d":3}}', ['data.a["b c"][1]']
    viewer = show(text, marked)
    expect(viewer.locator(".marked")).to_have_text("1: 2 (changed)")
    viewer.get_by_role("button", name="b c").click()
    show(text.replace("3", "4"), marked)
    expect(viewer).to_contain_text("d: 4")
    expect(viewer.locator(".marked .fold")).to_have_attribute("aria-expanded", "false")


def test_a_mark_far_down_a_list_is_in_view(show):
    viewer = show(str([*range(50_000)]), ["data[40000]"])
    expect(viewer.locator(".marked")).to_have_text("40000: 40000 (changed)")
