import contextlib
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipo_lang.editing import format_source, rewrite
from pipo_lang.errors import PipoError
from pipo_lang.loading import YamlError, load
from tests.pipo_lang.editing.changing import edit, paths_in, through_javascript
from tests.pipo_lang.editing.styles import PIPELINES

FOLDER = Path(__file__).parents[3] / "examples"
EXAMPLES = [file.read_text() for file in sorted(FOLDER.rglob("*.pipo"))]
RANDOM = st.randoms(use_true_random=True)
ROUTE = "nodes:\n  r:\n    route:\n"

# A base, and what it becomes when it is given the value of that very text.
REWRITES = {
    "set": ("a:   x > 1   # c\nb:  1", "a:   x > 2   # c\nb:  1"),
    "set in quotes": ("a: 'x'\nb: [ x,  y ]\n", "a: 'y'\nb: [ x,  z ]\n"),
    "true is not 1": ("a: 1\n", "a: true\n"),
    "one source to two": ("from: a # c\n", "from: [a, b] # c\n"),
    "line ends": ("\ufeffa: 1\r\nb: 2\nc: 3\r\nd: 4", "\ufeffa: 2\r\nb: 2\nc: 3\r\nd: 4\r\ne: 5"),
    "remove": (
        "a: 1 # a\n\n# section\n\n# above b\nb: # b\n  c: 1\n  # in b\n\n# above d\nd: 1\n",
        "a: 1 # a\n\n# section\n\n# above d\nd: 1\n",
    ),
    "remove the first": ("a:\n  b: 1\n\n  c: 2\n", "a:\n  c: 2\n"),
    "remove the last": ("a:\n  b: 1\n\n  c: 2\n\nd: 1\n", "a:\n  b: 1\n\nd: 1\n"),
    "remove all": ("a: # c\n  - 1 # d\nb: 1\n", "a: [] # c\nb: 1\n"),
    "remove after a dash": ("a:\n- b: 1\n  c: 2 # c\n", "a:\n- c: 2 # c\n"),
    "add after a dash": (
        "errors:\n  rules:\n    - then: drop # c\n",
        "errors:\n  rules:\n    - when: a == 1\n      then: drop # c\n",
    ),
    "add a node between": (
        "nodes:\n    a:\n        tap: log\n\n    # c\n    c:\n        tap: log\n",
        "nodes:\n    a:\n        tap: log\n\n    b:\n        from: a\n\n"
        "    # c\n    c:\n        tap: log\n",
    ),
    "add to close nodes": ("nodes:\n  a: {}\n  b: {}\n", "nodes:\n  a: {}\n  b: {}\n  c: {}\n"),
    "another node in its place": (
        "nodes:\n  # a\n  a:\n    from: x\n    tap: log\n",
        "nodes:\n  b:\n    from: x\n    filter: y\n",
    ),
    "items": ("a:\n- x # x\n- y # y\n- z # z\n", "a:\n- w\n- x # x\n- z # z\n"),
    "flow": ("a: { b: 1, c: [x, y, z] }\n", "a: { c: [y, w], d: 2 }\n"),
    "flow on lines": ("a: [\n  x, # x\n  y # y\n]\n", "a: [\n  y, # y\n  x, # x\n  z\n]\n"),
    "literal": ("a: | # c\n    one\n    two\n", "a: | # c\n    one\n    2\n\n    three\n"),
    "folded": ("a: >\n  one a\n  two b\n  three c\n", "a: >\n  one a\n  2 b\n  three c\n"),
    "text gains lines": ("a: x # c\n", "a: |- # c\n  x\n  y\n"),
    "branches move": (
        ROUTE + "      # a\n      a: x\n      b: y # b\n",
        ROUTE + "      b: y # b\n      # a\n      a: x\n",
    ),
    "a branch is renamed and changed": (
        ROUTE + "      # a\n      a: data.n > 1 # c\n      b: else\n",
        ROUTE + "      # a\n      big: data.n > 2 # c\n      b: else\n",
    ),
    "a branch gets a number": (
        ROUTE + "      a: x\n      b: y # c\n      c: else\n",
        ROUTE + '      a: x\n      "404": y # c\n      c: else\n',
    ),
    "a numbered branch is added": (
        ROUTE + "      a: x\n      9: y\n      c: else\n",
        ROUTE + '      a: x\n      9: y\n      "4": data.z\n      c: else\n',
    ),
    "a numbered else stays last": (
        ROUTE + "      a: x\n      b: y\n      0: else\n",
        ROUTE + "      b: y\n      a: x\n      0: else\n",
    ),
    "rules move": (
        "errors:\n  rules:\n    # a\n    - {when: a, retry: 1}\n    - when: b # b\n",
        "errors:\n  rules:\n    - when: b # b\n    # a\n    - {when: a, retry: 1}\n",
    ),
    "input to inputs": (
        "# in\ninput: # c\n  # how\n  via: http # d\n\noutput: {}\n",
        "# in\ninputs:\n  web: # c\n    # how\n    via: http # d\n\n  hand:\n    via: push\n\n"
        "output: {}\n",
    ),
    "inputs to input": (
        "inputs:\n  a: {via: push}\n  # web\n  web:\n    via: http # d\n",
        "# web\ninput:\n  via: http # d\n",
    ),
    "both uses change": ("a: &x {k: 1}\nb: *x # c\n", "a: &x {k: 2}\nb: *x # c\n"),
    "the anchor changes": ("a: &x {k: 1}\nb: *x # c\n", "a: &x {k: 2}\nb: # c\n  k: 1\n"),
    "the alias changes": ("a: &x 1\nb: *x\nc: *x\n", "a: &x 1\nb: 2\nc: *x\n"),
    "the anchor goes": ("a: &x [1]\nb: *x\n", "b: [1]\n"),
    "only comments": ("# c\n", "# c\npipo: 1\n"),
}


@pytest.mark.parametrize(("base", "expected"), REWRITES.values(), ids=REWRITES)
def test_only_what_changed_is_written(base, expected):
    assert rewrite(base, through_javascript(load(expected).value)) == expected


def test_what_javascript_does_to_a_value_is_no_change():
    base = "a: 1.0\nb: 1.2345678901234567e19\nc: 9007199254740993\nd: {x: 1, 2: 1, 1: 0x10}\n"
    value = {"a": 1, "b": 12345678901234567000, "c": 2**53, "d": {"1": 16, "2": 1, "x": 1}}
    assert rewrite(base, value) == base
    assert rewrite(base, value | {"c": 2**53 + 2}) == base.replace("993", "994")


def test_a_file_of_json_stays_json():
    value = {"name": "a", "n": 1, "nodes": {}, "env": ["A"]}
    changed = {"name": "b", "n": "one", "nodes": {"k": {"from": ["a"]}}, "env": ["A", "B"], "x": 1}
    assert json.loads(rewrite(json.dumps(value, indent=2), changed)) == changed


def test_keys_of_the_language_are_added_in_order_and_never_moved():
    base = "output:\n  to: file\n  with: {b: 1, a: 2}\npipo: 1\n"
    value = {"pipo": 1, "output": {"with": {"a": 2, "b": 1}, "to": "file", "from": "x"}}
    assert rewrite(base, value) == base.replace("  to:", "  from: x\n  to:")


def test_bytes_keep_their_encoding():
    assert rewrite("a: é\r\n".encode("utf-16"), {"a": "è"}) == "a: è\r\n".encode("utf-16")


@pytest.mark.parametrize(
    "value",
    [[], {"a": float("nan")}, {1: 2}, {"a": "\ud800"}, {"a": [0] * 30_000}, {"k" * 2000: 1}],
)
@pytest.mark.parametrize("base", ["", "b: 1\n"])
def test_what_no_file_can_hold_is_refused_with_a_hint(base, value):
    with pytest.raises(PipoError) as refusal:
        rewrite(base, value)
    assert refusal.value.hint
    assert not isinstance(refusal.value, YamlError)


def test_every_example_is_saved_as_it_was_opened_and_can_be_written_anew():
    assert EXAMPLES
    for text in EXAMPLES:
        value = through_javascript(load(text).value)
        for saved in (text, "\ufeff" + text.replace("\n", "\r\n").rstrip()):
            assert rewrite(saved, value) == saved
        new = rewrite("", value)
        assert load(new).value == value
        assert format_source(new) == new


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(EXAMPLES), RANDOM)
def test_an_edit_of_an_example_leaves_the_lines_of_other_entries(text, random):
    document, value = load(text), load(text).value
    action, path = edit(value, random)

    edited = rewrite(text, value)

    assert load(edited).value == value
    # An entry's own lines reach from the comments above its key to the next entry.
    lines = text.splitlines()
    starts = {each: document.position(each, "key").line for each in paths_in(document.value)}
    if action == "move" or isinstance(path[-1], int) or "*" in text:
        path = path[:-1]
    first = starts[path] - 1
    while action in ("remove", "move") and first and lines[first - 1].lstrip().startswith("#"):
        first -= 1
    last = max(line for each, line in starts.items() if each[: len(path)] == path)
    last = min((line for line in starts.values() if line > last), default=len(lines) + 1) - 1
    while lines[last - 1][:1] == "#" or not lines[last - 1].strip():
        last -= 1
    others = [line.replace("- ", "  ").rstrip(",") for line in lines[:first] + lines[last:]]
    remaining = (line.replace("- ", "  ").rstrip(",") for line in edited.splitlines())
    emptied = (line.replace(": {}", ":").replace(": []", ":") for line in remaining)
    assert all(line.replace(": {}", ":").replace(": []", ":") in emptied for line in others if line)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(EXAMPLES), RANDOM)
def test_many_edits_of_an_example_are_written_at_once(text, random):
    value = load(text).value
    for _ in range(8):
        edit(value, random)
    assert load(rewrite(text, value)).value == value


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(PIPELINES, RANDOM)
def test_in_any_style_an_edit_keeps_the_comments_of_others_or_is_refused(written, random):
    value = load(written.text).value
    assert rewrite(written.text, value) == written.text
    _, path = edit(value, random)
    # Only these can swallow a line that comes to stand below them.
    has_block_scalar = "|" in written.text or ">" in written.text.replace("> ", "")
    with contextlib.suppress(PipoError) if has_block_scalar else contextlib.nullcontext():
        edited = rewrite(written.text, value)
        assert load(edited).value == value
        others = [c for c, owner in written.owners.items() if owner and owner[:1] != path[:1]]
        assert all(comment in edited for comment in others)
