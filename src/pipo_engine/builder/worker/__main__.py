"""Answer each job with the function that it names."""

import pkgutil

from pipo_engine.builder.jobs import Job
from pipo_lang.values import Value
from pipo_runner.collecting import collect_seldom
from pipo_runner.compiler.serving import limit_memory, serve


def _answer(job: Job) -> Value:
    function = pkgutil.resolve_name(f"pipo_engine.builder.worker.{job.function}")
    return function(job.bounds, **job.arguments)


collect_seldom()
limit_memory()
serve(_answer)
