"""Every example in docs/errors.md, checked as `pipo check` does it."""

import re
from pathlib import Path
from textwrap import indent

import pytest

from pipo_runner.compiler.files import compile_file
from pipo_runner.home import Home
from tests.pipo_lang.checking.marked import completed
from tests.pipo_runner.errors.scenes import records
from tests.support.web import Reply, serving
from tests.support.workspace import to_file

PAGE = (Path(__file__).parents[3] / "docs/errors.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"(?s)```yaml\n(.*?)```", PAGE)
(MODULE,) = re.findall(r"(?s)```python\n(.*?)```", PAGE)
(POTIK_ROWS,) = re.findall(r"(?s)\| potik \| `.pipo` \|\n.*?\n(.*?)\n\n", PAGE)
AROUND_A_POLICY = """fn: ./rules.py
inputs: {returns: {via: http}}
output: {from: step, to: stdout}
nodes:
  step:
    from: returns
    transform: fn.flat_rate
"""


def diagnostics(workspace, example):
    if example.startswith("on_error:"):
        example = AROUND_A_POLICY + indent(example, "    ")
    (workspace.folder / "rules.py").write_text(MODULE)
    workspace.file.write_text(completed(example))
    return compile_file(str(workspace.file), home=Home.at(str(workspace.home))).diagnostics


@pytest.mark.parametrize("example", BLOCKS, ids=lambda example: example.split(":")[0])
def test_an_example_passes_the_check(workspace, example):
    assert not diagnostics(workspace, example)


@pytest.mark.parametrize("row", POTIK_ROWS.splitlines(), ids=lambda row: row.split("`")[1])
def test_the_form_of_a_potik_rule_passes_the_check(workspace, row):
    rule = row.split(" | ")[1].split("`")[1].replace(r"\|", "|")
    assert not diagnostics(workspace, f"on_error: {{rules: [{rule}]}}")


async def test_the_rule_function_stands_in_for_a_missing_price(workspace):
    (workspace.folder / "rules.py").write_text(MODULE)
    async with serving(lambda request: Reply(404)) as server:
        policy = {"rules": [{"use": "fn.flat_rate"}]}
        node = {"transform": "http", "with": {"url": server.url}, "on_error": policy}
        await workspace.define(fn="rules.py", nodes={"price": node}, output=to_file()).deliver({})
    assert [record["data"] for record in records(workspace, "out.txt")] == [{"price": 4.5}]
