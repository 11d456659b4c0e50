"""What a version takes from the process around it: secrets, variables and input settings."""

import os
from collections.abc import Iterable, Mapping

from pipo_lang.errors import PipoError
from pipo_lang.expressions.syntax import paths_in
from pipo_lang.model.fields import Evaluated
from pipo_lang.model.reflection import markers_of
from pipo_lang.model.structure import structure
from pipo_lang.templates import expressions_in
from pipo_lang.values import UNDEFINED, Value
from pipo_runner.flow.graph import Graph
from pipo_runner.live.setting import Setting
from pipo_runner.live.waiting import now_ms
from pipo_runner.plan import Plan
from pipo_runner.secrets.providers import resolve_secrets

__all__ = ["input_settings", "secrets_of", "variables_of"]


def secrets_of(plan: Plan, environ: Mapping[str, str], others: Iterable[str]) -> dict[str, str]:
    references = plan.definition.get("secrets", {})
    return resolve_secrets(references, environ, folder=os.path.dirname(plan.file), others=others)


def variables_of(plan: Plan, setting: Setting) -> dict[str, str]:
    declared, environ, allowed = plan.definition.get("env", []), setting.environ, setting.env_allow
    # An engine's environment serves all of its pipelines, so its owner says what they may read.
    if setting.supervision and (barred := [name for name in declared if name not in allowed]):
        raise PipoError(
            "config",
            f"the pipeline needs {', '.join(barred)}, which the engine does not pass on",
            hint=f"list it under engine.env_allow in {setting.home.config_file}",
        )
    if missing := [name for name in declared if name not in environ]:
        raise PipoError(
            "config",
            f"the pipeline needs {', '.join(missing)}, which is not set",
            hint=f"set it first: export {missing[0]}=...",
        )
    return {name: environ[name] for name in (*allowed, *declared) if name in environ}


def input_settings(graph: Graph, written: dict[str, Value], settings_class: type) -> Value:
    """Render an input's `with`, but for the parts that the input evaluates itself."""
    marked = markers_of((), structure(written, settings_class))
    its_own = {path for path, marker in marked if isinstance(marker, Evaluated)}

    def rendered(path: tuple[str | int, ...], value: Value) -> Value:
        if path in its_own:
            return value
        holds_its_own = any(own[: len(path)] == path for own in its_own)
        if path and not (holds_its_own and isinstance(value, dict | list)):
            _require_values(graph, str(path[0]), value)
            return graph.render(value, now_ms())
        if isinstance(value, dict):
            return {key: rendered((*path, key), member) for key, member in value.items()}
        return [rendered((*path, index), member) for index, member in enumerate(value)]

    return rendered((), written)


def _require_values(graph: Graph, key: str, setting: Value) -> None:
    """What is missing must not quietly leave a default or a stub.

    Above all in auth: "token-${secrets.t}" with nothing in it would be easy to guess.
    """
    for source in expressions_in(setting):
        value = graph.render(f"${{{source}}}", now_ms())
        values = [value, *(_secrets_read(graph, source) if key == "auth" else ())]
        if value is UNDEFINED or value is None or (key == "auth" and "" in values):
            raise PipoError(
                "config",
                f"with.{key} reads ${{{source}}}, which is empty",
                hint="give it a value; a variable must also be listed under `env:`",
            )


def _secrets_read(graph: Graph, source: str) -> list[str]:
    paths = paths_in(graph.plan.parse(source))
    return [graph.secrets[path[1]] for path in paths if path[0] == "secrets" and len(path) > 1]
