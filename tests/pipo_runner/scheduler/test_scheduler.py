import random

import pytest

from pipo_connectors.failures import StepError
from pipo_connectors.outputs import Write
from pipo_runner.flow.moves import Call, Hold, Transition, Wait
from pipo_runner.flow.pace import Pace
from pipo_runner.flow.units import OUTPUT, Unit
from pipo_runner.scheduler.scheduler import Due, Page, Scheduler

BAD_ROW = StepError("constraint", "bad row", hint="")
LOCKED = StepError("timeout", "locked", hint="")
PACES = {OUTPUT: Pace("output", is_guarded=True, groups=True), "f": Pace("functions")}


def ready(number, *, claim=None, target="db", size=1, lane=0):
    unit = Unit(number, str(number), 1, "input", "http", "", 0, None, number, "writing", OUTPUT)
    unit.target, unit.claim, unit.size, unit.lane = target, claim, size, lane
    return Transition(unit, 0, [], [], Write(str(number), target, None, claim))


def calling(number):
    move = then(ready(number, target=None), Call("transform", "fn.f", None, {}))
    move.unit.cursor = "f"
    return move


def then(move, next):
    return Transition(move.unit, 0, [], [], next)


def numbers(attempt):
    return [move.unit.number for move in attempt.moves] if attempt else []


def scheduler_with(*moves, concurrency=4):
    scheduler = Scheduler(lambda _, step: PACES[step], concurrency=concurrency, stored_up_to=0)
    scheduler.committed(0, arrivals=moves)
    return scheduler


def writing(scheduler, now=0):
    return scheduler.dispatch.next_attempt("output", now)


def fail(scheduler, attempt, error, now=0):
    return scheduler.dispatch.failed(attempt, attempt.moves, error, now)


def test_what_is_ready_for_one_target_goes_together():
    scheduler = scheduler_with(ready(1), ready(2, target="other"), ready(3))
    assert [numbers(writing(scheduler)) for _ in range(3)] == [[1, 3], [2], []]


def test_a_second_write_to_a_key_waits_until_the_first_has_settled():
    first, second = ready(1, claim="k"), ready(2, claim="k")
    scheduler = scheduler_with(first, second, ready(3, claim="other"))
    assert numbers(writing(scheduler)) == [1, 3]

    scheduler.committed(0, progress=[then(first, Wait(500))])
    assert (writing(scheduler), scheduler.next_read(0)) == (None, None)
    scheduler.committed(0, progress=[then(first, None)])
    assert scheduler.next_read(0) == Due([2])


def test_a_blocked_unit_gives_up_its_key():
    first = ready(1, claim="k")
    scheduler = scheduler_with(first, ready(2, claim="k"))
    writing(scheduler)
    scheduler.committed(0, progress=[then(first, Hold("block"))])
    assert scheduler.next_read(0) == Due([2])


def test_a_bad_row_halves_the_group_in_order_and_is_alone_charged():
    scheduler = scheduler_with(*map(ready, range(1, 6)))
    attempts, charged = [], []
    while attempt := writing(scheduler):
        attempts.append(numbers(attempt))
        if 2 in attempts[-1] and (move := fail(scheduler, attempt, BAD_ROW)):
            charged.append(move.unit.number)
    assert attempts == [[1, 2, 3, 4, 5], [1, 2, 3], [1, 2], [1], [2], [3], [4, 5]]
    assert charged == [2]


def test_a_lock_charges_only_the_first_unit_and_never_halves():
    scheduler = scheduler_with(*map(ready, range(1, 5)))
    charged = fail(scheduler, writing(scheduler), LOCKED)
    assert (charged.unit.number, numbers(writing(scheduler))) == (1, [2, 3, 4])


def test_a_full_disk_holds_everyone_and_charges_nobody():
    scheduler = scheduler_with(ready(1), ready(2))
    assert fail(scheduler, writing(scheduler), StepError("disk_full", "", hint="")) is None
    assert not scheduler.has_work(999, within=5000)
    assert (writing(scheduler, 999), numbers(writing(scheduler, 1000))) == (None, [1, 2])


@pytest.mark.parametrize(("concurrency", "goes"), [(4, [5]), (1, [])])
def test_units_in_backoff_hold_up_others_only_in_a_lane(concurrency, goes):
    waiting = [then(ready(number), Wait(60_000)) for number in range(1, 5)]
    assert numbers(writing(scheduler_with(*waiting, ready(5), concurrency=concurrency))) == goes


@pytest.mark.parametrize(("wake_at", "has_work"), [(5000, True), (5001, False)])
def test_only_a_near_retry_counts_as_work(wake_at, has_work):
    assert scheduler_with(then(ready(1), Wait(wake_at))).has_work(0, within=5000) == has_work


def test_a_backlog_beyond_the_memory_bound_is_left_in_the_journal():
    scheduler = scheduler_with(*(ready(number, size=1 << 20) for number in range(1, 101)))
    taken = [move for attempt in iter(lambda: writing(scheduler), None) for move in attempt.moves]
    assert [move.unit.number for move in taken] == list(range(1, 9))

    scheduler.committed(0, progress=[then(move, None) for move in taken])
    assert scheduler.next_read(0) == Page(after=8, up_to=96)


def test_a_group_takes_each_lanes_followers_up_to_a_repeated_key():
    lanes = [(1, "a"), (2, "b"), (1, "c"), (2, "a"), (1, "d"), (2, "e")]
    moves = [ready(n, lane=lane, claim=key) for n, (lane, key) in enumerate(lanes, 1)]
    assert sorted(numbers(writing(scheduler_with(*moves)))) == [1, 2, 3, 5]


@pytest.mark.parametrize("lanes", ["none", "one", "by key"])
@pytest.mark.parametrize("seed", range(20))
def test_every_unit_is_written_once_and_in_its_order(seed, lanes):
    """Random arrivals, sizes, keys and failures, against a model of the journal."""
    chance = random.Random(seed)
    scheduler = scheduler_with(concurrency=1 if lanes == "one" else 4)
    claims = {number: chance.choice([None, "a", "b", "c"]) for number in range(1, 301)}
    sizes = {number: chance.choice([1, 1, 3 << 20]) for number in claims}
    lane_of = {number: chance.randint(1, 5) * (lanes == "by key") for number in claims}
    unsent, pending, written = list(claims), set(), []

    def load(number):
        return ready(number, claim=claims[number], size=sizes[number], lane=lane_of[number])

    for now in range(100_000):
        if unsent and chance.random() < 0.3:
            burst, unsent = unsent[:20], unsent[20:]
            pending.update(burst)
            scheduler.committed(now, arrivals=[load(number) for number in burst])
        if asked := scheduler.next_read(now):
            if isinstance(asked, Due):
                found = asked.numbers
            else:
                found = sorted(n for n in pending if asked.after < n <= asked.up_to)
            scheduler.read(asked, [load(n) for n in found[:3]], now, complete=len(found) <= 3)
        if attempt := writing(scheduler, now):
            if chance.random() < 0.7:
                written += numbers(attempt)
                pending -= set(numbers(attempt))
                scheduler.committed(now, progress=[then(move, None) for move in attempt.moves])
            elif charged := fail(scheduler, attempt, BAD_ROW, now):
                scheduler.committed(now, progress=[then(charged, Wait(now + chance.randrange(20)))])
        if not unsent and not scheduler.has_work(now, within=100):
            break

    assert sorted(written) == list(claims)
    line_of = claims if lanes == "none" else lane_of
    for line in set(line_of.values()) - {None}:
        in_line = [number for number in written if line_of[number] == line]
        assert in_line == sorted(in_line)


def test_in_a_lane_a_call_waits_until_every_earlier_unit_has_settled():
    first = ready(1)
    scheduler = scheduler_with(first, calling(2), concurrency=1)
    assert scheduler.dispatch.next_attempt("functions", 0) is None
    assert numbers(writing(scheduler)) == [1]
    scheduler.committed(0, progress=[then(first, None)])
    assert numbers(scheduler.dispatch.next_attempt("functions", 0)) == [2]


@pytest.mark.parametrize(
    ("size", "takes", "calls", "kept"),
    [(100, 1, [8, 16, 32], 56), (100, 1000, [8, 8, 8], 24), (1 << 20, 1, [8, 8, 8], 8)],
)
def test_large_or_slow_results_keep_calls_few(size, takes, calls, kept):
    scheduler, sent = scheduler_with(*map(calling, range(1, 801))), []
    for now in range(0, len(calls) * takes, takes):
        sent.append(group := numbers(scheduler.dispatch.next_attempt("functions", now)))
        scheduler.committed(now + takes, progress=[ready(number, size=size) for number in group])
    in_memory = sum(len(each.moves) for each in iter(lambda: writing(scheduler), None))
    assert ([len(group) for group in sent], in_memory) == (calls, kept)
