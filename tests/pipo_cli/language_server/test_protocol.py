import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.support.editor import Editor

ONE_LINE = (
    '\ufeff{pipo: 1, name: a, description: "😀é\u2028", input: {via: http}, nodes: {keep: '
    '{from: inptu, filter: "true"}},\r\n output: {with: {}, to: stdout, from: ke‸ep}}\r\n'
)


def assert_positions_are_right(buffer):
    found = next(each for each in buffer.diagnostics() if each.code == "P010")
    assert buffer.within(found.range) == "inptu"
    assert buffer.within(buffer.at_cursor("definition", types.DefinitionParams).range) == "keep"
    buffer.type(ONE_LINE.replace("‸", "").replace("via", "‸via"))
    assert buffer.within(buffer.hover().range) == "via"


def test_an_untitled_text_with_emoji_crlf_and_a_bom(editor):
    buffer = editor.open("untitled:Untitled-1", ONE_LINE)
    assert_positions_are_right(buffer)
    buffer.close()


def test_a_plain_editor_that_counts_bytes(tmp_path):
    editor = Editor(tmp_path, encoding="utf-8", modern=False)
    try:
        assert editor.offers.position_encoding == "utf-8"
        buffer = editor.open(tmp_path / "a.pipo", ONE_LINE)
        edit = buffer.at_cursor("rename", types.RenameParams, new_name="b")
        assert buffer.edited(edit.changes[buffer.uri]) == buffer.text.replace("keep", "b")
        assert_positions_are_right(buffer)
    finally:
        assert editor.quit(shut_down=False) == (1, "")


def test_a_failed_request_ends_nothing(tmp_path):
    editor = Editor(tmp_path)
    try:
        buffer = editor.open(tmp_path / "a.pipo", "na‸me: a")
        with pytest.raises(JsonRpcException):
            editor.ask("pipo/unknown", {})
        with pytest.raises(JsonRpcException, match="is not open"):
            editor.ask("pipo/graph", {"uri": "untitled:other"})
        editor.process.stdin.write(b"Content-Length: 3\r\n\r\n{{{")
        assert buffer.hover()
        assert not buffer.ask("hover", types.HoverParams, position=types.Position(99, 99))
    finally:
        assert editor.quit()[0] == 0


def test_it_ends_when_its_editor_dies(tmp_path):
    editor = Editor(tmp_path)
    try:
        editor.open(tmp_path / "a.pipo", ONE_LINE).diagnostics()
        editor.process.stdin.close()
        assert editor.run(editor.process.wait) == 1
    finally:
        editor.close()
