import pytest

from pipo_lang.values import UNDEFINED
from pipo_runner.operations.changes import changes


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, []),
        ({"a": None}, {"b c": 0}, [("$.a", None, UNDEFINED), ('$["b c"]', UNDEFINED, 0)]),
        ({"a": [1, 2]}, {"a": [True]}, [("$.a[0]", 1, True), ("$.a[1]", 2, UNDEFINED)]),
        ({}, [], [("$", {}, [])]),
    ],
)
def test_each_difference_has_its_path(old, new, expected):
    assert list(changes(old, new, "$")) == expected
