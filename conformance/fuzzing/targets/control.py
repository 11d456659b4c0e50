"""The sockets of an engine and its runner answer each line, in order, and both stay up.

An answer is a result of the declared shape, or an error with a code, a message and a hint.
"""

import functools
import json
from contextlib import contextmanager

import jsonschema_rs
from hypothesis import strategies as st

from conformance.fuzzing import operations
from conformance.fuzzing.engines import engine_running
from conformance.fuzzing.sockets import CUTS, over_unix
from pipo_engine.web.openapi import schemas_of
from pipo_lang.values import JsonError, read_json, read_stored_json
from pipo_runner.control.client import ask_runner
from pipo_runner.home import ENGINE
from tests.support.engine import Site

KEEPS_STATE = True
CASES = st.one_of(
    st.tuples(st.just("test"), operations.LINES_TO_A_RUNNER, CUTS),
    st.tuples(st.just(ENGINE), operations.LINES_TO_THE_ENGINE, CUTS),
)

_TABLES = {"test": operations.OF_A_RUNNER, ENGINE: operations.OF_THE_ENGINE}


@contextmanager
def judging(root):
    site = Site(root).define(**operations.PIPELINE)
    site.configure(listen=None, workspace=str(site.folder))
    with engine_running(site, user_home=root):
        yield Judge(site)


class Judge:
    def __init__(self, site):
        self._site = site
        self._pids = self._answering_pids()
        source = site.file.read_text()
        changed = source.replace('"size"', '"length"')
        ask = functools.partial(ask_runner, site.at, "test")
        held = {"source": changed, "base_version": 1, "reason": "to be decided", "apply": False}
        self._real = {
            "@folder": str(site.folder),
            "@file": str(site.file),
            "@source": source,
            "@changed_source": changed,
            "@proposal": ask("propose", held)["id"],
        }
        for word, data in operations.FIRST_PACKETS.items():
            self._real[word] = ask("push", {"data": data, "input": "hand"})["packet_id"]

    def __call__(self, case):
        name, raw, cuts = case
        for word, real in self._real.items():
            raw = raw.replace(word.encode(), json.dumps(real)[1:-1].encode())
        received = over_unix(self._site.at.socket_of(name), raw, cuts)
        messages = [read_stored_json(line) for line in received.splitlines()]
        answers = [message for message in messages if "progress" not in message]
        requests = [_request_in(line) for line in raw.split(b"\n") if line.strip()]
        assert len(answers) == len(requests), answers
        for request, answer in zip(requests, answers, strict=True):
            assert answer["id"] == request.get("id"), answer
            if answer["ok"]:
                _validator_of(_TABLES[name][request["op"]].result).validate(answer["result"])
            else:
                assert answer["error"]["code"] != "internal", self._ends_of_the_logs()
                assert all(answer["error"][key] for key in ("code", "message", "hint")), answer
        assert self._answering_pids() == self._pids, self._ends_of_the_logs()
        return "a result" if answers[0]["ok"] else answers[0]["error"]["code"]

    def _answering_pids(self):
        return self._site.ask("engine")["pid"], ask_runner(self._site.at, "test", "hello")["pid"]

    def _ends_of_the_logs(self):
        return f"{self._site.log()[-2000:]}\n{self._site.log_of()[-2000:]}"


def _request_in(line):
    try:
        request = read_json(line)
    except JsonError:
        return {}
    return request if isinstance(request, dict) else {}


@functools.cache
def _validator_of(shape):
    references, components = schemas_of([shape], prefix="#/$defs/")
    return jsonschema_rs.Draft202012Validator(references[shape] | {"$defs": components})
