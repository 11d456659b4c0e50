import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pipo_lang.editing import set_value
from pipo_lang.errors import PipoError
from pipo_lang.loading import load
from tests.pipo_lang.editing.styles import PIPELINES


@pytest.mark.parametrize(
    ("source", "path", "value", "expected"),
    [
        ("a:   x   # c\nb:  1", ("a",), "y", "a:   y   # c\nb:  1"),
        ("a: 'x'\n", ("a",), "it's", "a: 'it''s'\n"),
        ("a: x\n", ("a",), "010", 'a: "010"\n'),
        ("a: !!str 5\n", ("a",), [1], "a: [1]\n"),
        ("a: [ x,  y ]\n", ("a", 1), "z", "a: [ x,  z ]\n"),
        ("a: # c\n- x # d\n- y\nb: 1\n", ("a",), "z", "# d\na: z # c\nb: 1\n"),
        ("a: |\n  x\n\nb: 1\n", ("a",), "z", "a: z\n\nb: 1\n"),
        ("a: {} # c\n", ("a", "b"), 1, "a: # c\n  b: 1\n"),
        ("a:\n    b: 1\nc:\n", ("c", "d"), {"e": 1}, "a:\n    b: 1\nc:\n    d:\n        e: 1\n"),
        ("a:\n  b: 1\n  # c: 2\n", ("a", "d"), 3, "a:\n  b: 1\n  d: 3\n  # c: 2\n"),
        ("a: {b: 1}\n", ("a", "c"), {"d": 2}, "a: {b: 1, c: {d: 2}}\n"),
        ("a: {\n  b: 1 # c\n}\n", ("a", "d"), 2, "a: {\n  b: 1, # c\n  d: 2\n}\n"),
        ("{pipo: 1, output: o}\n", ("fn",), "f", "{pipo: 1, fn: f, output: o}\n"),
        ("pipo: 1\n# c\nfn: f\n", ("name",), "n", "pipo: 1\nname: n\n# c\nfn: f\n"),
        ("name: |+\n  n\n\nz: 1\n", ("env",), ["A"], "name: |+\n  n\n\nenv: [A]\n\nz: 1\n"),
        (
            "\ufeffa: 1\r\nb: 2\nc: 3\r\nd: 4",
            ("e",),
            5,
            "\ufeffa: 1\r\nb: 2\nc: 3\r\nd: 4\r\ne: 5",
        ),
    ],
)
def test_only_the_value_changes(source, path, value, expected):
    assert set_value(source, path, value) == expected


@pytest.mark.parametrize(
    ("source", "path", "reason"),
    [
        ("a: &x 1\nb: *x\n", ("a",), "b is an alias"),
        ("a: &x {k: 1}\nb: *x\n", ("b", "k"), "b is an alias"),
        ("a: text\n", ("a", "k"), "a is not a map"),
        ("a: [1]\n", ("a", 3), "no such item"),
        ("a:\n", ("a", 0), "no such item"),
        ("# empty\n", ("a",), "holds no keys"),
    ],
)
def test_an_edit_that_cannot_be_made_alone_is_refused(source, path, reason):
    with pytest.raises(PipoError, match=reason):
        set_value(source, path, 2)


def paths_in(value, path=()):
    if isinstance(value, dict) and "pair" not in value:
        yield from [(*path, "name"), (*path, "new")]
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield (*path, step)
            yield from paths_in(value[step], (*path, step))


VALUES = st.sampled_from([None, 1, ["a", {"b": 1}], {"k": {"j": "${a}"}}]) | st.text(max_size=5)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(PIPELINES, VALUES, st.data())
def test_any_value_can_be_set_in_any_style(written, value, data):
    assume(not any(f"*{anchor}" in written.text for anchor in "pqr"))
    expected = holder = load(written.text).value
    path = data.draw(st.sampled_from(list(paths_in(expected))))
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = value

    edited = set_value(written.text, path, value)

    assert load(edited).value == expected
    for comment, owner in written.owners.items():
        is_of_a_member = owner and owner != path and owner[: len(path)] == path
        assert comment in edited or (is_of_a_member and isinstance(value, dict | list))
