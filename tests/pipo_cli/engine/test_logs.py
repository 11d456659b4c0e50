import json
import subprocess
from itertools import islice

import pytest

from tests.support.process import PIPO


@pytest.fixture
def log(site):
    (site.home / "logs").mkdir()
    return site.home / "logs" / "test.log"


def test_following_goes_on_across_a_rotation(site, log):
    log.write_text("one\ntw")
    command = [PIPO, "logs", "test", "-f", "--home", site.home]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as follower:
        try:
            assert next(follower.stdout) == "one\n"
            with log.open("a") as file:
                file.write("o\n")
            log.rename(f"{log}.1")
            log.write_text("three\n")
            assert list(islice(follower.stdout, 2)) == ["two\n", "three\n"]
        finally:
            follower.kill()


def test_a_node_is_a_whole_word_and_no_line_drives_the_terminal(site, log, operator_at):
    log.write_bytes(b"at 'tag': \x1b[2J\xff\nat 'tags'\nat 'tag-2'\nlast tag\n")
    operator = operator_at(site)
    done = operator("logs", "test", "--node", "tag")
    assert done == (0, "at 'tag': \\x1b[2J\ufffd\nlast tag\n", "engine: down\n")
    last = json.loads(operator.text("logs", "test", "--json").splitlines()[-1])
    assert last == {"pipeline": "test", "engine": "down", "line": "last tag"}
