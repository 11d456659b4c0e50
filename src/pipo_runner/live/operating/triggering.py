"""The operation that fires an input out of turn."""

from pipo_connectors.inputs import Triggerable
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_lang.wording import listed, quoted
from pipo_runner.live.parts import Parts
from pipo_runner.operations.arguments import Trigger
from pipo_runner.operations.handling import Progress

__all__ = ["trigger"]


async def trigger(parts: Parts, args: Trigger, progress: Progress) -> Value:
    parts.steering.require_running()
    inputs = parts.sources.inputs
    timed = {name: each for name, (each, _) in inputs.items() if isinstance(each, Triggerable)}
    if not timed:
        message = "this pipeline has no input that keeps a timetable"
        raise PipoError("invalid_state", message, hint="hand it a packet with `pipo push`")
    hint = f"name the input to fire: {listed(timed)}"
    if args.input is None and len(timed) > 1:
        raise PipoError("bad_request", "several inputs keep a timetable", hint=hint)
    name = args.input or next(iter(timed))
    if name not in timed:
        problem = "keeps no timetable" if name in inputs else "does not exist"
        raise PipoError("bad_request", f"the input {quoted(name)} {problem}", hint=hint)
    timed[name].trigger()
    return {"input": name}
