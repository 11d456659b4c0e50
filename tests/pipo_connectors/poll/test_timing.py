import httpx
import pytest
import trio

from tests.support.web import in_turn


async def test_every_fetches_at_start_and_a_restart_waits_out_the_rest(web, autojump_clock):
    web.pages["/"] = 1
    web.poll()
    await web.run(70)
    await web.run(60)
    await trio.sleep(500)
    await web.run(10)
    assert web.times == pytest.approx([0, 60, 120, 630], abs=0.5)


async def test_cron_fetches_at_its_ticks_and_on_a_trigger(web, autojump_clock):
    web.pages["/"] = 1
    web.poll(every=None, cron="*/2 * * * *")
    async with web.running() as live:
        await trio.sleep(30)
        await live.do("trigger")
        await trio.sleep(220)
    assert web.times == [30, 120, 240]


async def test_a_failed_fetch_is_journaled_and_tried_again_with_backoff(web, autojump_clock):
    junk = httpx.Response(200, text="{", headers={"content-type": "application/json"})
    web.pages["/"] = in_turn(httpx.Response(500), junk, httpx.Response(404), 1, httpx.Response(500))
    web.poll()
    await web.run(69)
    assert web.times == [0, 1, 3, 7, 67, 68]
    assert web.sent == [1]
    assert [each.split()[3].strip(",") for each in web.failures[:3]] == ["500", "200", "404"]
    assert "on_error" not in web.workspace.log()


async def test_backoff_never_outlasts_the_interval(web, autojump_clock):
    web.poll(every="3s")
    await web.run(10)
    assert web.times == [0, 1, 3, 6, 9]


async def test_retry_after_postpones_the_next_fetch_even_across_a_restart(web, autojump_clock):
    web.pages["/"] = in_turn(httpx.Response(429, headers={"retry-after": "200"}), 1)
    web.poll()
    await web.run(100)
    await web.run(110)
    assert web.times == [0, 200]


async def test_timeout_ends_a_body_that_never_does(web, autojump_clock):
    async def drip():
        while True:
            yield b" "
            await trio.sleep(1)

    class Dripping(httpx.AsyncByteStream):
        def __aiter__(self):
            return drip()

    web.pages["/"] = in_turn(httpx.Response(200, stream=Dripping()), 1)
    web.poll(timeout="5s")
    await web.run()
    assert "timed out after 5" in web.failures[0]
    assert (web.times, web.sent) == ([0, 6], [1])


async def test_a_body_over_the_limit_fails_that_fetch(web, autojump_clock):
    web.pages["/"] = in_turn("x" * 200, "x")
    web.poll(max_body=100)
    await web.run()
    assert (web.sent, len(web.failures)) == (["x"], 1)


@pytest.mark.parametrize("method", ["GET", "POST"])
async def test_only_a_repeated_get_is_conditional(web, autojump_clock, method):
    validators = {"etag": '"1"', "last-modified": "Sat, 02 Jan 2027 10:00:00 GMT"}
    web.pages["/"] = in_turn(httpx.Response(200, json=1, headers=validators), httpx.Response(304))
    web.poll(method=method, emit="all", success=[200])
    await web.run(130)
    sent = [web.requests[2].headers.get(name) for name in ("if-none-match", "if-modified-since")]
    assert sent == (list(validators.values()) if method == "GET" else [None, None])
    assert (web.sent, web.failures) == ([1], [])
