from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipo_lang.assisting.differences import edits_between
from pipo_lang.assisting.glossary import FIELDS
from pipo_lang.assisting.sketching import sketch_of
from pipo_lang.loading import load
from pipo_lang.model.pipeline import META_FIELDS
from pipo_lang.model.policies import ERROR_FIELDS

EXAMPLES = sorted((Path(__file__).parents[3] / "examples").rglob("*.pipo"))
PIECES = [*"\n\n\n  \t[]{},:\"'#|>&*!?\\", ": ", "- ", "${", "a", "b", "---", "&a"]
SCRAPS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


def paths_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from paths_in(member, (*path, key))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda file: file.stem)
def test_a_whole_file_has_the_structure_that_the_loader_finds(example):
    text = example.read_text()
    assert list(paths_in(sketch_of(text).definition)) == list(paths_in(load(text).value))


@pytest.mark.parametrize("broken", ['"open', "[x, ", "{y: ${data.", "'it", "[[{", "|"])
def test_a_mistake_spoils_only_its_own_entry(broken):
    definition = sketch_of(f"a:\n  b: {broken}\n  c: 'd'\ne: [f]\n").definition
    assert (definition["a"]["c"], definition["e"]) == ("d", ["f"])


@given(SCRAPS)
def test_tokens_of_any_text_lie_in_order_within_it(text):
    edges = [edge for token in sketch_of(text).tokens for edge in token.outer]
    assert [0, *edges, len(text)] == sorted([0, *edges, len(text)])


@given(SCRAPS, SCRAPS)
def test_edits_turn_one_text_into_the_other(old, new):
    for span, text in reversed(list(edits_between(old, new))):
        old = old[: span.start] + text + old[span.end :]
    assert old == new


def test_the_glossary_has_the_fields_that_the_checker_knows():
    assert (tuple(FIELDS["meta"]), tuple(FIELDS["error"])) == (META_FIELDS, ERROR_FIELDS)
