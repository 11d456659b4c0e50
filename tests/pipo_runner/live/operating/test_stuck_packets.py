import httpx
import pytest
import trio

from pipo_lang.errors import PipoError
from tests.support.virtual import PUSH, URL, Endpoint, running, to_http
from tests.support.workspace import to_file

TEXT = to_file(format="text")


@pytest.mark.parametrize("fans_out", [False, True])
async def test_a_packet_that_took_no_step_enters_the_new_version_at_its_start(
    workspace, autojump_clock, fans_out
):
    tap = {"nodes": {"a": {"tap": "log"}}, "output": TEXT | {"from": ["input", "a"]}}
    workspace.define(input=PUSH, **(tap if fans_out else {"output": TEXT}))
    async with running(workspace) as live:
        await live.do("pause")
        await live.push({"n": 2, "card": "4111"})
        strip = {"transform": "map", "with": {"data": "${data.n}"}}
        workspace.define(input=PUSH, nodes={"strip": strip}, output=TEXT)
        await live.do("apply", source=workspace.file.read_text())
        assert (await live.do("resume", current=True))["moved"] == 1
    assert workspace.text() == "2\n"


@pytest.mark.parametrize("policy", [{"then": "pause"}, {"retry": "forever", "delay": "1m"}])
async def test_a_held_or_retrying_packet_can_be_given_up_on(workspace, autojump_clock, policy):
    endpoint = Endpoint(lambda seen: 404 if seen.data == 1 else 200)
    workspace.define(input=PUSH, concurrency=1, output=to_http(on_error=policy))
    async with running(workspace, endpoint) as live:
        bad, _ = await live.push(1), await live.push(2)
        await trio.sleep(1)
        await live.do("resolve", ids=[bad], action="dead_letter")
        await live.do("resume")
    assert (workspace.states(), endpoint.data) == (["dead_lettered", "delivered"], [1, 2])


async def test_a_retry_that_is_under_way_is_not_resolved(workspace, autojump_clock):
    workspace.define(input=PUSH, output=to_http(on_error={"retry": 1}))
    async with running(workspace, Endpoint(lambda seen: 404, takes=10)) as live:
        id = await live.push(1)
        await trio.sleep(15)
        with pytest.raises(PipoError, match="being tried"):
            await live.do("resolve", ids=[id], action="dead_letter")


async def test_a_secret_that_is_echoed_as_it_was_sent_is_not_stored(workspace, autojump_clock):
    async def echo(request):
        return httpx.Response(200, stream=httpx.ByteStream(request.url.raw_path))

    call = {"transform": "http", "with": {"url": URL + "${secrets.t}?t=${secrets.t}"}}
    workspace.define(input=PUSH, secrets={"t": "env:T"}, nodes={"call": call}, output=TEXT)
    async with running(workspace, echo, environ={"T": 's3cr3t/t{o}k+en"99'}) as live:
        await live.push(1)
    assert workspace.text().count("s3cr3t") == 2
    assert b"s3cr3t" not in workspace.journal.read_bytes()


async def test_a_loop_whose_data_keeps_growing_fails_its_packet(workspace, autojump_clock):
    loop = {"back_to": "wrap", "until": "false", "max": 5000}
    wrap = {"transform": "map", "with": {"data": {"was": "${data}"}}, "loop": loop}
    async with running(workspace.define(input=PUSH, nodes={"wrap": wrap}, output=TEXT)) as live:
        await live.push(1)
    (unit,) = workspace.units()
    assert (unit["state"], unit["error"]["type"]) == ("dead_lettered", "encode")


async def test_endless_retries_keep_a_bounded_trail(workspace, autojump_clock):
    workspace.define(input=PUSH, output=to_http(on_error={"retry": 299}))
    async with running(workspace, Endpoint(lambda seen: 404)) as live:
        await live.push(1)
        await trio.sleep(400)
    retries = [detail["attempt"] for type, _, detail in workspace.events(1) if type == "step.retry"]
    assert retries == [*range(1, 101), 299]


async def test_a_purged_payload_leaves_the_disk_while_the_runner_is_up(workspace, autojump_clock):
    async with running(workspace.define(input=PUSH)) as live:
        await trio.sleep(1)
        await live.push("only-a-string-so-no-row")
        await live.do("purge", all=True)
        await trio.sleep(10)
        files = workspace.journal.parent.glob("journal.db*")
        assert not [file.name for file in files if b"only-a-string" in file.read_bytes()]


async def test_letters_held_by_an_outage_all_go_to_a_mended_sink(workspace, autojump_clock):
    def define(path):
        workspace.define(input=PUSH, dead_letter={"to": "http", "with": {"url": URL + path}})

    define("down")
    async with running(
        workspace, Endpoint(lambda seen: 503 if "down" in seen.path else 200)
    ) as live:
        await live.offer(range(200))
        await trio.sleep(2)
        define("up")
        await live.do("apply", source=workspace.file.read_text())
        await trio.sleep(5)
        assert (await live.do("status"))["stats"]["unsent_dead_letters"] == 0


async def test_current_leaves_behind_a_version_that_cannot_start(workspace, autojump_clock):
    workspace.define(input=PUSH, secrets={"old": "env:OLD"}, output=TEXT)
    async with running(workspace, environ={"OLD": "gone-by-now"}) as live:
        await live.do("pause")
        await live.push(1)
    async with running(workspace.define(input=PUSH, output=TEXT), current=True) as live:
        await live.do("resume")
    assert workspace.text() == "1\n"


async def test_acks_and_their_deadlines_go_on_after_a_restart_in_a_pause(workspace, autojump_clock):
    workspace.define(input=PUSH, output=TEXT, delivered={"check": "external", "within": "1m"})
    async with running(workspace) as live:
        acked, _ = await live.push(1), await live.push(2)
        await trio.sleep(1)
        await live.do("pause")
        await live.push(3)
    async with running(workspace) as live:
        await live.do("ack", packet_id=acked)
        await trio.sleep(60)
        assert workspace.states() == ["delivered", "dead_lettered", "accepted"]


async def test_an_ack_before_a_fan_out_is_refused(workspace, autojump_clock):
    nodes, output = {"a": {"tap": "log"}}, TEXT | {"from": ["input", "a"]}
    workspace.define(input=PUSH, nodes=nodes, output=output, delivered={"check": "external"})
    async with running(workspace) as live:
        await live.do("pause")
        with pytest.raises(PipoError, match="may yet fan out"):
            await live.do("ack", packet_id=await live.push(1))
