import json

import pytest

from pipo_connectors.http_input.credentials import is_credential
from pipo_lang.errors import PipoError
from tests.support.workspace import http, to_file

SHOW = {"transform": "map", "with": {"data": ["${meta.headers}", "${meta.query}"]}}


async def test_listed_names_are_read_after_a_restart_and_no_others_are_stored(workspace):
    input = http(headers=["X-Kind", "X-Name", "X-Unsent"], query=["site", "tag", "bare", "unsent"])
    workspace.define(input=input, nodes={"show": SHOW}, output=to_file())
    headers = {"X-KIND": "push", "X-Name": "é".encode(), "Authorization": "unlisted-value"}
    async with workspace.running() as live:
        await live.do("pause")
        query = "?site=b+%C3%A9%FF&tag=1&tag=2&bare&token=unlisted-value"
        await live.accept({}, path=query, headers=headers)
    assert workspace.states() == ["accepted"]
    async with workspace.running() as live:
        await live.do("resume")

    assert json.loads(workspace.text())["data"] == [
        {"x-kind": "push", "x-name": "é"},
        {"site": "b é\ufffd", "tag": ["1", "2"], "bare": ""},
    ]
    files = workspace.journal.parent.glob("journal.db*")
    assert not any(b"unlisted-value" in file.read_bytes() for file in files)


async def test_the_tokens_header_is_not_kept_even_if_a_variable_names_it(workspace):
    input = http(auth={"header": "${env.H}", "equals": "x"}, headers=["X-Door"])
    with pytest.raises(PipoError, match="credential"):
        await workspace.define(env=["H"], input=input).deliver(environ={"H": "x-door"})


def test_credentials_are_told_from_their_neighbours():
    held = "Authorization Cookie X-Api-Key apiKey access_token X-Gitlab-Token X-Hub-Signature-256"
    free = (
        "X-GitHub-Delivery Idempotency-Key author page_token validationToken hub.challenge design"
    )
    assert all(map(is_credential, held.split()))
    assert not any(map(is_credential, free.split()))
