from hypothesis import given, settings
from hypothesis import strategies as st

from pipo_runner.scheduler.lines import Lines

STEPS = st.lists(st.tuples(st.integers(1, 12), st.sampled_from("ab"), st.integers(1, 6)))


@settings(derandomize=True, database=None)
@given(STEPS)
def test_each_line_stays_in_the_order_of_places(steps):
    lines, model = Lines(), {}
    for number, key, place in steps:
        if model.pop(number, None):
            lines.leave(number)
        else:
            model[number] = key, place
            lines.join(number, key, place=place)
        for line in "ab":
            members = [number for number in model if model[number][0] == line]
            members.sort(key=lambda number: model[number][1])
            assert [spot.number for spot in lines.along(line)] == members
