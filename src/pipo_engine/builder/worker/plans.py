"""Compile a draft for a dry run, and work out which stubs it takes."""

from pipo_engine.builder.bounds import Bounds
from pipo_engine.builder.worker.diagnoses import diagnoses_of
from pipo_engine.builder.worker.drafts import compiled_draft, file_for, value_of
from pipo_lang.values import UNDEFINED, Value
from pipo_runner.dry_run.driver import dry_graph, takers_of_stubs
from pipo_runner.dry_run.examples import example_of

__all__ = ["prepare"]


def prepare(bounds: Bounds, *, file: str | None, source: str) -> Value:
    file = file or file_for(bounds, value_of(source))
    compiled = compiled_draft(bounds, file, source, to_run=True)
    if not (plan := compiled.plan):
        return {"plan": None, "diagnostics": diagnoses_of(source, compiled)}
    graph = dry_graph(plan)
    nodes, takers = graph.pipeline.nodes, takers_of_stubs(graph, functions_run=False)
    outside = [id for id in takers if id in nodes and not _is_function(nodes[id].transform)]
    answers = {
        id: example_of(plan.schemas[node.with_["schema"]])
        for id, node in nodes.items()
        if node.agent
    }
    return {
        "plan": plan.to_json(),
        "stubbed": outside,
        "stubbed_without_functions": list(dict.fromkeys(takers)),
        "answers": {id: answer for id, answer in answers.items() if answer is not UNDEFINED},
    }


def _is_function(action: str | None) -> bool:
    return (action or "").startswith("fn.")
