import pytest

from pipo_lang.errors import PipoError
from pipo_runner.history.logs import read_after, read_tail

MOST = 256 << 10


@pytest.fixture
def log(tmp_path):
    return tmp_path / "test.log"


def append(log, data):
    with log.open("ab") as file:
        file.write(data)


def after(log, last):
    return read_after(str(log), last.next, last.file)


def test_a_missing_log_is_empty_and_can_be_followed(log):
    empty = read_tail(str(log), 5)
    assert (empty.lines, empty.next) == ([], 0)
    append(log, b"first\n")
    assert (after(log, empty).lines, after(log, empty).reset) == (["first"], False)


@pytest.mark.parametrize(("count", "lines"), [(0, []), (2, ["b", "c"]), (9, ["a", "b", "c"])])
def test_a_line_is_given_only_once_it_is_whole(log, count, lines):
    append(log, b"a\nb\nc\ncaf\xc3")
    tail = read_tail(str(log), count)
    assert tail.lines == lines
    assert after(log, tail) == tail._replace(lines=[])
    append(log, b"\xa9 \xff\xe2\x80\xa8!\n")
    assert after(log, tail).lines == ["café \ufffd\u2028!"]


def test_a_large_log_comes_in_bounded_pieces_with_no_line_lost(log):
    written = [f"{number:0999}" for number in range(700)]
    log.write_text("".join(f"{line}\n" for line in written))
    assert read_tail(str(log), 1000).lines == written[-(MOST // 1000) :]
    read, piece = [], read_after(str(log), 0)
    while piece.lines:
        assert len(piece.lines) <= MOST // 1000
        read, piece = read + piece.lines, after(log, piece)
    assert read == written


def test_an_overlong_line_is_cut_and_does_not_hold_up_the_next(log):
    append(log, b"x" * 3 * MOST + b"\n")
    assert read_tail(str(log), 5).next == log.stat().st_size
    append(log, b"next\n")
    long = read_after(str(log), 0)
    (line,) = long.lines
    assert (line[-2:], len(line.encode()) <= MOST) == ("x…", True)
    assert (after(log, long).lines, after(log, long).reset) == (["next"], False)
    assert read_tail(str(log), 5).lines == ["next"]


def test_a_rotation_loses_no_line_even_if_the_new_log_is_already_longer(log):
    append(log, b"old 1\n")
    seen = read_tail(str(log), 5)
    append(log, b"old 2\n")
    log.rename(f"{log}.1")
    append(log, b"new 1\nnew 2\nnew 3\n")
    rest = after(log, seen)
    assert (rest.lines, rest.reset) == (["old 2"], False)
    fresh = after(log, rest)
    assert (fresh.lines, fresh.reset) == (["new 1", "new 2", "new 3"], True)
    assert after(log, fresh) == fresh._replace(lines=[], reset=False)


@pytest.mark.parametrize("offset", [2, 99, 2**53])
def test_an_offset_at_which_no_line_begins_starts_afresh(log, offset):
    append(log, b"one\n")
    again = read_after(str(log), offset)
    assert (again.lines, again.next, again.reset) == (["one"], 4, True)


def test_a_log_that_cannot_be_read_says_so(log):
    log.mkdir()
    with pytest.raises(PipoError, match="cannot be read"):
        read_tail(str(log), 5)
