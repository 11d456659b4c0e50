"""The packaged extension in a real VS Code, with the real language server."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from tests.support.browser import MARKUP, launched
from tests.support.code_server import editor_on
from tests.support.extension import CODE_SERVER
from tests.support.process import PIPO, require_program

SOURCE = """\
pipo: 1
name: orders
input: { via: push }
output:
  from: [check, size.small]
  to: file
  with: { path: "out/${data.day}.jsonl" }
nodes:
  size:
    from: input
    route:
      big: data.total > 100 && 'rush' in data.tags
      small: else
  check:
    from: size.big
    tap: log
    loop: { back_to: size, until: data.ok, max: 3 }
"""


@pytest.fixture(scope="module")
def stranger(tmp_path_factory):
    """An untrusted folder whose settings name its own program, which leaves a mark if it runs."""
    folder = tmp_path_factory.mktemp("stranger")
    (folder / "orders.pipo").write_text(SOURCE)
    (folder / ".vscode").mkdir()
    (folder / ".vscode/settings.json").write_text(json.dumps({"pipo.path": f"{folder}/mark"}))
    (folder / "mark").write_text(f"#!/bin/sh\ntouch {folder}/ran\nexit 1\n")
    (folder / "mark").chmod(0o755)
    return folder


@pytest.fixture
def editor(vsix, stranger, tmp_path):
    require_program("chromium", "apt install chromium")
    if not CODE_SERVER.exists():  # not `require`: it takes micromamba, which CI need not have
        pytest.skip("code-server is missing: make code-server")
    with (
        launched(shutil.which("chromium")) as browser,
        editor_on(browser, stranger / "orders.pipo", vsix, {"pipo.path": "./mark"}) as editor,
    ):
        yield editor


@pytest.mark.timeout(300)
def test_from_a_missing_command_to_a_preview_that_follows_unsaved_edits(editor, stranger):
    page, preview = editor.page, editor.preview
    labels, note = preview.locator(".step strong"), preview.get_by_role("status")

    expect(page.locator(".notification-toast", has_text='"./mark" was not found')).to_be_visible()
    editor.run("Pipo: Show Graph")
    expect(note).to_have_text("The language server is not running.")

    editor.configure({"pipo.path": PIPO})
    expect(labels).to_have_text(["input", "size", "check", "output"])
    assert sorted(preview.locator(".wire-label").all_inner_texts()) == [
        "big",
        "small",
        "up to 3\xd7",
    ]

    editor.add_line(f'  __proto__: {{ from: check, label: "{MARKUP}" }}')
    expect(labels.filter(has_text=MARKUP)).to_be_visible()
    expect(page.get_by_role("button", name="Errors:")).to_be_visible()
    assert not preview.locator("img, b").count()

    editor.run("Pipo: Restart Language Server")
    editor.add_line("  half: [")
    expect(note).to_contain_text("not valid YAML")
    expect(labels).to_have_count(5)
    editor.add_line("    ]")
    expect(labels).to_have_count(6)

    editor.configure({"pipo.path": PIPO, "workbench.colorTheme": "Monokai"})
    expect(preview.locator("body")).to_have_css("background-color", "rgb(39, 40, 34)")
    assert (stranger / "orders.pipo").read_text() == SOURCE
    assert not (stranger / "ran").exists()
