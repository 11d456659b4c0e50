"""Put a pipeline's grants into words, for a person who decides whether it may run.

A target is shown as written: no secret or variable is ever resolved here.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

import attrs

from pipo_connectors.manifest import Grant, GrantKind
from pipo_lang.model.catalog import PROGRAM_AGENTS
from pipo_lang.model.pipeline import Pipeline
from pipo_lang.templates import blank_slots
from pipo_runner.compiler.grants import PIPELINE
from pipo_runner.flow.units import DEAD_LETTER, OUTPUT, VERIFY

__all__ = ["Effect", "effects_of", "places_by_kind"]

# In the order shown: what can do most harm comes first.
_KINDS: Mapping[GrantKind, str] = {
    "python": "runs_programs",
    "package": "runs_programs",
    "run": "runs_programs",
    "spend": "spends",
    "call": "calls_out",
    "bot": "calls_out",
    "mail": "calls_out",
    "connect": "calls_out",
    "server": "calls_out",
    "send": "calls_out",
    "listen": "listens",
    "receive": "listens",
    "follow": "listens",
    "write": "writes_files",
    "work": "writes_files",
    "read": "reads_files",
    "secret": "reads_secrets",
    "variable": "reads_variables",
    "host": "reads_system",
    "javascript": "runs_functions",
    "print": "prints",
}
_PLACES = {OUTPUT: "output", VERIFY: "delivered", DEAD_LETTER: "dead_letter", PIPELINE: "pipeline"}
# Pipo starts such code, and has no hold on what it does then.
_ONLY_DECLARED = frozenset({"python", "run", "server", "work"})


@attrs.frozen(kw_only=True)
class Effect:
    kind: str
    target: str
    place: str  # `inputs.<name>`, `nodes.<id>`, a top-level key such as `output`, or `pipeline`
    enforced: bool


def effects_of(pipeline: Pipeline, grants: Mapping[str, Sequence[Grant]]) -> list[Effect]:
    return [
        _effect(pipeline, step, grant, is_built_in=all(g.kind != "package" for g in each))
        for kind in _KINDS
        for step, each in grants.items()
        for grant in each
        if grant.kind == kind
    ]


def places_by_kind(effects: Iterable[Effect]) -> dict[str, list[str]]:
    places: dict[str, dict[str, None]] = {}
    for effect in effects:
        places.setdefault(effect.kind, {})[effect.place] = None
    return {kind: list(each) for kind, each in places.items()}


def _effect(pipeline: Pipeline, step: str, grant: Grant, *, is_built_in: bool) -> Effect:
    target, enforced = _in_words(grant, pipeline), grant.kind not in _ONLY_DECLARED
    if grant.kind == "spend":
        cap = pipeline.agent_budget.per_day if pipeline.agent_budget else None
        target += ", with no daily cap" if cap is None else f", within ${cap:.2f} a day"
        # A program that reports no cost escapes the cap.
        enforced = cap is not None and pipeline.nodes[step].agent not in PROGRAM_AGENTS
    elif (node := pipeline.nodes.get(step)) and node.agent:
        if grant.kind == "call" and "base_url" not in node.with_:
            target += f" (or the home's agents.{node.agent}.base_url), with that provider's key"
        elif grant.kind == "run" and grant.whole:
            target += f" (or the home's agents.{node.agent}.command), which calls its own service"
    # A package's code runs inside the runner, and can go round what it is handed.
    place, enforced = _place(pipeline, step), enforced and is_built_in
    return Effect(kind=_KINDS[grant.kind], target=target, place=place, enforced=enforced)


def _place(pipeline: Pipeline, step: str) -> str:
    if step in pipeline.nodes:
        return f"nodes.{step}"
    if step in (pipeline.inputs or ()):
        return f"inputs.{step}"
    return _PLACES.get(step, step)


def _in_words(grant: Grant, pipeline: Pipeline) -> str:
    target, whole = grant.target, grant.whole
    match grant.kind:
        case "read" | "write":
            return target if whole else f"any file below {_folder(target)}"
        case "follow":
            return f"the events of {target or 'every pipeline of the home'}"
        case "mail":
            return f"mail to {target}" if whole else "mail to any address"
        case "call" | "connect":
            # A lone label can be `localhost`, or any IPv4 address written as one number.
            return "any host" if re.fullmatch(r"(\w+://[*.]+(:.*)?)?", target) else target
        case "server":
            return target if whole else "any server"
        case "run":
            return target if whole else "any program"
        case "work":
            return target if whole else "any folder"
        case "spend":
            return (target or "the program's own model") if whole else "any model"
        case "listen":
            return f"127.0.0.1:{target}" if target else "the port given at start"
        case "bot":
            return f"Telegram, as the bot '{target}'" if target else "Telegram, with its own token"
        case "send" | "receive":
            return f"the pipeline {target}"
        case "secret":
            return f"{target} ({pipeline.secrets[target]})"
        case "variable":
            return target if whole else "any allowed variable"
        case "python":
            return f"{target} (Python, which can do all that you can)"
        case "package":
            return f"the package {target} (Python, which can do all that you can)"
        case "javascript":
            return f"{target} (JavaScript, with no I/O)"
        case "host":
            return "this machine's load and usage"
        case "print":
            return "standard output"


def _folder(opening: str) -> str:
    end = blank_slots(opening).rfind("/") + 1
    if "${" in opening[end:]:
        return f"the folder of {opening}"
    return "the pipeline's folder" if opening[:end] in ("", "./") else opening[:end]
