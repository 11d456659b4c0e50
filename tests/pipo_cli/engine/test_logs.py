import json
import os
from itertools import chain, takewhile

import pytest

from pipo_cli.operating import log_reading
from pipo_cli.operating.log_reading import log_lines


@pytest.fixture
def log(site):
    (site.home / "logs").mkdir()
    return site.home / "logs" / "test.log"


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_a_follower_misses_and_repeats_nothing(log, monkeypatch):
    monkeypatch.setattr(log_reading, "_POLL_S", 0)
    log.write_text("one\ntw")
    batches = log_lines(str(log), follow=True)

    def news():
        return list(chain.from_iterable(takewhile(bool, batches)))

    assert news() == ["one"]
    append(log, "o\nthree\n")
    log.rename(f"{log}.2")
    log.with_name("test.log.1").write_text("four\n")
    log.write_text("five\n")
    assert news() == ["two", "three", "four", "five"]
    log.write_text("6\n")
    assert news() == ["6"]
    os.unlink(log)
    assert news() == []
    log.write_text("seven\n")
    assert news() == ["seven"]
    batches.close()


def test_a_node_is_a_whole_word_and_no_line_drives_the_terminal(site, log, operator_at):
    log.write_bytes(b"at 'tag': \x1b[2J\xff\nat 'tags'\nat 'tag-2'\nlast tag")
    operator = operator_at(site)
    done = operator("logs", "test", "--node", "tag")
    assert done == (0, "at 'tag': \\x1b[2J\ufffd\nlast tag\n", "engine: down\n")
    last = json.loads(operator.text("logs", "test", "--json").splitlines()[-1])
    assert last == {"pipeline": "test", "engine": "down", "line": "last tag"}
