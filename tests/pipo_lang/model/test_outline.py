from hypothesis import given
from hypothesis import strategies as st

from pipo_lang.model.outline import outline_of

WORDS = st.sampled_from(["input", "inputs", "nodes", "output", "from", "loop", "tap", "back_to"])
VALUES = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=4),
)


@given(VALUES)
def test_any_value_has_an_outline_with_unique_ids(value):
    ids = [step["id"] for step in outline_of(value)]
    assert len(ids) == len(set(ids))


def test_what_is_half_typed_is_null_or_left_out():
    node = {"from": ["input", 7, "input"], "label": [], "loop": {"back_to": "a", "max": "x"}}
    assert outline_of({"nodes": {"a": node, "output": {}}}) == [
        {
            "id": "a",
            "kind": None,
            "uses": None,
            "label": "a",
            "from": [{"node": "input", "branch": None}],
            "loop": {"back_to": "a", "max": None},
        }
    ]
