import pytest

from pipo_engine.events.ring import Ring


@pytest.mark.parametrize(("fitting", "size"), [(20_000, 0), (15, 1 << 20)], ids=["count", "bytes"])
def test_the_oldest_event_goes_beyond_20000_or_16_mib(fitting, size):
    ring = Ring(0)

    def add(seq):
        ring.add({"id": f"a:{seq}", "pipeline": "a", "seq": seq, "detail": "x" * size})

    for seq in range(1, fitting + 1):
        add(seq)
    assert ring.place_of("a:1") == 1
    add(fitting + 1)
    assert (ring.place_of("a:1"), ring.place_of("a:2")) == (None, 2)
