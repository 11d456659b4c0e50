import pytest

from pipo_lang.errors import PipoError
from tests.support.workspace import http

SITE = "https://shop.example"
ALLOWED = "access-control-allow-origin"


def preflight(live, origin=SITE, method="POST", **more):
    headers = {"Origin": origin, "Access-Control-Request-Method": method, **more}
    return live.client.options(live.url, headers=headers)


async def test_a_preflight_needs_no_credentials_and_a_page_can_read_a_refusal(workspace):
    input = http(cors=["HTTPS://Shop.Example:443/"], auth={"header": "X-Door", "equals": "open"})
    async with workspace.define(input=input).running() as live:
        asked = await preflight(live, **{"Access-Control-Request-Headers": "content-type,x-door"})
        stranger = await preflight(live, "https://shop.example.evil.example")
        refused = await live.post({}, headers={"Origin": SITE})

    assert (asked.status_code, asked.headers[ALLOWED]) == (204, SITE)
    assert asked.headers["access-control-allow-methods"] == "POST"
    assert asked.headers["access-control-allow-headers"] == "content-type,x-door"
    assert (stranger.status_code, ALLOWED in stranger.headers) == (403, False)
    assert (refused.status_code, refused.headers[ALLOWED]) == (401, SITE)
    assert refused.headers["vary"] == "Origin"


@pytest.mark.parametrize(
    ("cors", "headers", "status", "allowed"),
    [
        (SITE, {"Origin": SITE}, 202, SITE),
        (SITE, {}, 202, None),
        (SITE, {"Origin": "http://shop.example"}, 403, None),
        (SITE, {"Origin": "null"}, 403, None),
        (SITE, {"Origin": SITE, "X-Forwarded-For": "192.0.2.1"}, 403, SITE),
        ("*", {"Origin": SITE}, 202, "*"),
    ],
)
async def test_without_auth_listed_sites_pass_the_guard_from_this_machine(
    workspace, cors, headers, status, allowed
):
    async with workspace.define(input=http(cors=[cors])).running() as live:
        answer = await live.post({}, headers=headers)
    assert (answer.status_code, answer.headers.get(ALLOWED)) == (status, allowed)


async def test_inputs_that_share_a_path_have_their_own_sites(workspace):
    other = "https://other.example"
    inputs = {
        "a": http(cors=[SITE]),
        "b": http(cors=[other], method="PUT"),
        "c": http(method="GET"),
    }
    async with workspace.define(inputs=inputs).running() as live:
        asked = [(SITE, "POST"), (SITE, "PUT"), (other, "PUT"), (SITE, "GET")]
        statuses = [(await preflight(live, *each)).status_code for each in asked]
    assert statuses == [204, 403, 204, 405]


async def test_a_variable_that_is_no_origin_refuses_the_start(workspace):
    workspace.define(env=["SITE"], input=http(cors=["${env.SITE}"]))
    with pytest.raises(PipoError, match="not an origin"):
        await workspace.deliver(environ={"SITE": "shop.example"})
