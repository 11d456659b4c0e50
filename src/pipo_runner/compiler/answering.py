"""What a compiler's process does with a request."""

import attrs

from pipo_lang.values import Value
from pipo_runner.compiler.files import Compiled, compile_file
from pipo_runner.compiler.requests import Request
from pipo_runner.compiler.serving import limit_memory
from pipo_runner.config.loading import load_bots, written_config
from pipo_runner.home import Home

__all__ = ["answer_to"]


def answer_to(request: Request) -> Value:
    if request.confined_to:
        limit_memory()
    answer = _home_files(request.home) if request.with_home else {}
    compiled = compile_file(
        request.path,
        home=request.home,
        source=None if request.source is None else request.source.encode(),
        to_run=request.to_run,
        confined_to=request.confined_to,
    )
    answer["diagnostics"] = [attrs.asdict(each) for each in compiled.diagnostics]
    if request.to_run:
        return answer | {"plan": compiled.plan and compiled.plan.to_json()}
    return answer | _outline(compiled)


def _home_files(home: Home) -> dict[str, Value]:
    return {"config": written_config(home), "bots": attrs.asdict(load_bots(home))}


def _outline(compiled: Compiled) -> dict[str, Value]:
    from pipo_runner.compiler.effects import effects_of, places_by_kind

    pipeline, plan = compiled.checked.pipeline, compiled.plan
    effects = effects_of(pipeline, plan.grants) if pipeline and plan else []
    return {
        "name": pipeline and pipeline.name,
        "effects": [attrs.asdict(each) for each in effects],
        "places": places_by_kind(effects),
    }
