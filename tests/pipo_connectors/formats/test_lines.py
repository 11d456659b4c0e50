import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipo_connectors.formats import FormatError
from pipo_connectors.formats.lines import MOST_LINE_BYTES, Line, LineSplitter, data_of


def lines_of(content, size, offset=0):
    splitter = LineSplitter(offset)
    chunks = [content[at : at + size] for at in range(0, len(content), size)]
    return [line for chunk in chunks for line in splitter.feed(chunk)] + splitter.finish()


@pytest.mark.parametrize("size", [1, 2, 1000])
@pytest.mark.parametrize(
    ("content", "texts"),
    [
        (b"\xef\xbb\xbfone\r\n\r\ntwo\n", ["one", "", "two"]),
        ("a\u2028b\x0cc\rd\n".encode(), ["a\u2028b\x0cc\rd"]),
        (b"x\ncaf\xe9 open\n", ["x", "caf\ufffd open"]),
        ("x\n🍋\nlast".encode(), ["x", "🍋", "last"]),
    ],
)
def test_lines_are_read_as_people_write_them(content, texts, size):
    assert [line.text for line in lines_of(content, size)] == texts


def test_offsets_count_bytes_from_where_the_stream_was_joined():
    lines = lines_of("é\r\nb\nc".encode(), 3, offset=10)
    assert [(line.start, line.end) for line in lines] == [(10, 14), (14, 16), (16, 17)]


@given(st.lists(st.sampled_from([b"\n", b"\r", b"\xef\xbb\xbf", b"\xc3", b"\xa9", b"a"])))
def test_chunks_make_no_difference(pieces):
    assert lines_of(b"".join(pieces), 1) == lines_of(b"".join(pieces), 10_000)


@pytest.mark.parametrize("size", [70_000, 10_000_000])
def test_a_long_line_is_cut_between_characters(size):
    full = b"y" * MOST_LINE_BYTES
    content = full + b"\r\na" + "é".encode() * MOST_LINE_BYTES + b"\nnext\n"
    whole, cut, following = lines_of(content, size)
    assert (whole.text, whole.truncated) == (full.decode(), False)
    kept = "a" + "é" * (MOST_LINE_BYTES // 2 - 1)
    assert data_of(cut, "text") == {"line": kept, "truncated": True}
    assert following == Line("next", len(content) - 5, len(content), False)


@pytest.mark.parametrize("line", [Line("{", 0, 2, False), Line("123", 0, 4, True)])
def test_json_that_is_malformed_or_cut_is_refused(line):
    with pytest.raises(FormatError):
        data_of(line, "json")
