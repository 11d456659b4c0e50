from pipo_connectors.capabilities.partitions import BrokerRecord, Progress
from pipo_connectors.kafka.waiting_room import Fetched, WaitingRoom

A, B = ("t", 0), ("t", 1)


def rooms(a, b):
    return {A: Progress(None, 0, False, a), B: Progress(None, 0, False, b)}


def fetch(waiting, partition, offsets, *, weight=1):
    records = [BrokerRecord(*partition, offset, None, None, b"") for offset in offsets]
    waiting.add({partition: Fetched(records, [weight] * len(records), offsets[-1] + 2)})


def opened():
    waiting = WaitingRoom()
    waiting.open([A, B])
    return waiting


def test_a_position_is_told_only_once_all_before_it_is_taken():
    waiting = opened()
    fetch(waiting, A, [0, 1, 2])
    offer = waiting.offer(rooms(2, 2))
    offer.remove_all_but(offer.records[1:])
    assert waiting.reached() == {}
    offer = waiting.offer(rooms(2, 2))
    assert [record.offset for record in offer.records] == [1, 2]
    offer.remove_all_but([])
    assert waiting.reached() == {A: 4}


def test_a_partition_is_paused_beyond_its_share_until_half_is_gone():
    waiting = opened()
    fetch(waiting, A, range(5), weight=waiting.share // 4)
    assert waiting.is_crowded
    for taken, paused in [(0, {A}), (2, {A}), (1, set())]:
        waiting.offer(rooms(taken, 0)).remove_all_but([])
        assert waiting.to_pause(rooms(0, 0)) == paused
        assert not waiting.is_crowded


def test_an_offer_that_outlives_its_assignment_takes_nothing_from_the_next():
    waiting = opened()
    fetch(waiting, A, [5])
    offer = waiting.offer(rooms(9, 9))
    waiting.drop([A])
    fetch(waiting, A, [6])
    waiting.open([A])
    fetch(waiting, A, [3])
    offer.remove_all_but([])
    assert [record.offset for record in waiting.offer(rooms(9, 9)).records] == [3]


def test_partitions_take_turns_to_be_first():
    waiting = opened()
    fetch(waiting, A, [0])
    fetch(waiting, B, [0])
    assert [waiting.offer(rooms(1, 1)).records[0].partition for _ in range(3)] == [0, 1, 0]


def test_however_many_partitions_are_stuck_memory_is_bounded_and_another_flows():
    waiting, stuck = WaitingRoom(), [("t", number) for number in range(1, 200)]
    waiting.open([A, *stuck])
    progress, held = dict.fromkeys([A, *stuck], Progress(None, 0, False, 0)), 0
    for partition in stuck:
        while partition not in waiting.to_pause(progress):
            held += (weight := waiting.share // 2)
            fetch(waiting, partition, [0], weight=weight)
    assert held < 48 << 20
    assert waiting.to_pause(progress) == set(stuck)
    assert not waiting.is_crowded
