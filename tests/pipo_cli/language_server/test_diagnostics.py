import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from lsprotocol import types

GOOD = "pipo: 1\nname: a\ninput: {via: http}\noutput: {from: input, to: stdout}\n"
FAULTY = """\
pipo: 1
name: a
input:
  via: http
  schema: none.json
nodes:
  keep: {from: [input, inptu], filter: "dta.x > 1"}
  ask:
    from: keep
    tap: lgo
output: {from: ask, to: stdout}
"""


def codes(buffer):
    return [found.code for found in buffer.diagnostics()]


def test_they_are_those_of_pipo_check(edit, tmp_path):
    (tmp_path / "a.pipo").write_text(FAULTY)
    pipo = Path(sys.executable).with_name("pipo")
    command = [pipo, "check", "--json", "--home", tmp_path / "home", tmp_path / "a.pipo"]
    printed = json.loads(subprocess.run(command, capture_output=True, timeout=60).stdout)
    buffer = edit(FAULTY)
    shown = buffer.diagnostics()
    assert [
        (d.range.start.line + 1, d.range.start.character + 1, d.code, d.message) for d in shown
    ] == [
        (d["line"], d["col"], d["code"], f"{d['message']}\nhint: {d['hint']}")
        for d in printed["files"][0]["diagnostics"]
    ]
    assert [buffer.within(d.range) for d in shown] == ["none.json", "inptu", '"dta.x > 1"', "lgo"]


def test_they_follow_the_unsaved_text_and_go_with_it(edit):
    buffer = edit(GOOD)
    assert codes(buffer) == []
    assert codes(buffer.type(GOOD + 'description: "open')) == ["P001"]
    buffer.close()
    assert not buffer.next_published().diagnostics


def test_a_burst_of_edits_ends_with_the_last_and_skips_others(edit):
    nodes = "".join(f"  n{n}: {{from: input, filter: data.a > {n}}}\n" for n in range(100))
    buffer = edit(GOOD)
    for number in range(40):
        buffer.type(f"{GOOD}nodes:\n{nodes}# {number}")
    buffer.type(GOOD)
    published = [buffer.next_published()]
    while published[-1].version != buffer.version:
        published.append(buffer.next_published())
    assert len(published) < 40
    assert not published[-1].diagnostics


def test_they_follow_a_saved_module_unasked_and_never_run_it(edit, tmp_path):
    def save(text):
        (tmp_path / "new").write_text(text)
        (tmp_path / "new").replace(tmp_path / "f.py")

    buffer = edit(
        GOOD.replace("from: input", "from: a") + "fn: f.py\nnodes: {a: {from: input, tap: fn.go}}"
    )
    assert codes(buffer) == ["P014"]
    save(f"open({str(tmp_path / 'ran')!r}, 'w')\n")
    assert codes(buffer) == ["P012"]
    save("def go(data): pass\n")
    assert codes(buffer) == []
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("module", ["f.py", "f.ts"])
@pytest.mark.parametrize("is_pipe", [True, False], ids=["pipe", "huge"])
def test_an_endless_module_does_not_hang_it(edit, tmp_path, module, is_pipe):
    if is_pipe:
        os.mkfifo(tmp_path / module)
    else:
        with (tmp_path / module).open("wb") as file:
            file.truncate(1 << 30)
    nodes = f"fn: {module}\nnodes: {{a: {{from: input, tap: fn.‸go}}}}"
    buffer = edit(GOOD.replace("from: input", "from: a") + nodes)
    assert buffer.next_published()
    assert "fn.go" not in buffer.completions()


def test_they_follow_a_saved_schema(edit, editor, tmp_path):
    (tmp_path / "s.json").write_text("{")
    buffer = edit(GOOD.replace("via: http", "via: http, schema: s.json"))
    assert codes(buffer) == ["P054"]
    with (tmp_path / "s.json").open("a") as file:
        file.write("}")
    saved = types.TextDocumentIdentifier((tmp_path / "s.json").as_uri())
    editor.tell("textDocument/didSave", types.DidSaveTextDocumentParams(saved))
    assert codes(buffer) == []


@pytest.mark.parametrize(
    "text", ["", "\0", "- " * 5000, "[" * 5000, "a: " + "x" * (1 << 20)], ids=len
)
def test_any_text_gets_an_answer(edit, text):
    buffer = edit(text)
    assert buffer.diagnostics()
    buffer.completions()
    buffer.ask("documentSymbol", types.DocumentSymbolParams)
