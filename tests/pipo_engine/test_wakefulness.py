import trio

from pipo_engine.wakefulness import Wakefulness


async def falls_asleep_at(activity, *, is_busy=lambda: False):
    wakefulness = Wakefulness()
    async with trio.open_nursery() as nursery:
        nursery.start_soon(activity, wakefulness)
        await wakefulness.until_idle(300, is_busy=is_busy)
        nursery.cancel_scope.cancel()
    return trio.current_time()


async def test_each_request_starts_the_idle_time_again(autojump_clock):
    async def ask_twice(wakefulness):
        for _ in range(2):
            await trio.sleep(200)
            wakefulness.stir()

    assert await falls_asleep_at(ask_twice) == 700


async def test_the_idle_time_counts_from_the_end_of_a_stream(autojump_clock):
    async def stream(wakefulness):
        with wakefulness.held():
            await trio.sleep(1000)

    assert await falls_asleep_at(stream) == 1300


async def test_it_counts_from_the_end_of_the_last_pipeline(autojump_clock):
    async def run_a_pipeline(wakefulness):
        await trio.sleep(1000)
        wakefulness.stir()

    assert await falls_asleep_at(run_a_pipeline, is_busy=lambda: trio.current_time() < 1000) == 1300
