"""Read what one connection was answered, and hold it against the runner's journal."""

import json
import re
from typing import NamedTuple

_HEAD = re.compile(rb"HTTP/1\.1 (\d{3}) ([ -~]*)\r\n((?:[\w-]+: [^\0\r\n]*\r\n)*)\r\n")
_FINAL = (200, 202, 204, 400, 401, 403, 404, 405, 413, 415, 422, 431)
_NEW_PACKETS = """
    select number, id, (select payloads from steps where unit = number order by seq) as payloads
    from units where number > {} order by number
"""


class Answer(NamedTuple):
    status: int
    reason: bytes
    is_last: bool
    body: dict


class Audit:
    def __init__(self, workspace):
        self._workspace = workspace
        self._newest = 0

    def checked(self, stream, received):
        answers = list(_answers_in(received, may_lack_bodies=b"HEAD" in stream.raw))
        assert answers or not stream.raw.strip(b"\r\n"), "it closed without a word"
        for answer in answers:
            assert answer.status in _FINAL, (answer, self._workspace.log()[-3000:])
            if answer.status >= 400 and answer.status != 422 and answer.body:
                assert answer.body["error"], answer
                assert answer.body["hint"], answer
        journaled = self._newly_journaled()
        acknowledged = [
            receipt["packet_id"]
            for answer in answers
            for receipt in answer.body.get("packets", [answer.body])
            if receipt.get("packet_id")
        ]
        assert acknowledged == list(journaled), (answers, journaled)
        if stream.packets is not None:
            assert list(journaled.values()) == stream.packets, (answers, journaled)
        return answers

    def _newly_journaled(self):
        """The data of each packet, by id."""
        rows = self._workspace.query(_NEW_PACKETS.format(self._newest), db=self._workspace.journal)
        self._newest = rows[-1]["number"] if rows else self._newest
        return {row["id"]: json.loads(row["payloads"])[0][1] for row in rows}


def _answers_in(received, *, may_lack_bodies):
    while received:
        head = _HEAD.match(received)
        assert head, f"not HTTP: {received[:300]}"
        headers = dict(line.split(b": ", 1) for line in head[3].lower().splitlines())
        received, length = received[head.end() :], int(headers.get(b"content-length", 0))
        if may_lack_bodies and not received.startswith(b"{"):
            length = 0
        body, received = received[:length], received[length:]
        assert len(body) == length, f"cut short: {body[:300]}"
        if head[1] != b"100":  # sent only if the body has yet to come
            is_last = headers.get(b"connection") == b"close"
            assert not (is_last and received), f"after its last answer: {received[:300]}"
            yield Answer(int(head[1]), head[2], is_last, json.loads(body or "{}"))
