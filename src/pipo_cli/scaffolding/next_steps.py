"""The shell commands that test and run a new scaffold, worked out from its pipeline."""

import os
import re
import secrets
import shlex
from collections.abc import Iterator, Mapping

from pipo_lang.model.pipeline import Input, Pipeline

__all__ = ["next_steps"]

_SAMPLE = "fixtures/sample.json"
_PORT = 8787
_SECRET = re.compile(r"\$\{secrets\.([\w-]+)\}")


def next_steps(file: str, pipeline: Pipeline, *, home: str | None) -> Iterator[str]:
    """Lines for a shell, comments included. `home` is passed on if it is given."""
    folder, name = os.path.split(file)
    at_home = ["--home", home] if home else []
    if folder not in ("", "."):
        yield shlex.join(["cd", f"./{folder}" if folder.startswith("-") else folder])
    if os.path.isdir(os.path.join(folder, "fixtures")):
        yield shlex.join(["pipo", "test", name, *at_home])

    webhook = next((each for each in pipeline.named_inputs.values() if each.via == "http"), None)
    environment = _environment(pipeline, webhook)
    ports = [each.with_.get("listen") for each in pipeline.named_inputs.values()]
    port = next(filter(None, ports), None)
    listen = ["--listen", str(_PORT)] if webhook and not port else []
    assignments = [f"{variable}={value}" for variable, value in environment.items()]
    yield " ".join([*assignments, shlex.join(["pipo", "run", name, *listen, *at_home])])
    if webhook and os.path.isfile(os.path.join(folder, _SAMPLE)):
        yield from _request(pipeline, webhook, port or _PORT, environment)


def _environment(pipeline: Pipeline, webhook: Input | None) -> dict[str, str]:
    references = (each for each in pipeline.secrets.values() if each.startswith("env:"))
    names = [*(reference.removeprefix("env:") for reference in references), *pipeline.env]
    token = webhook and _token_variable(pipeline, webhook)
    if any(node.agent == "claude_api" for node in pipeline.nodes.values()):
        names.append("ANTHROPIC_API_KEY")
    # A fixed example token would end up guarding real pipelines.
    return {
        name: secrets.token_hex(16) if name == token else "'<value>'"
        for name in names
        if name.isidentifier()
    }


def _token_variable(pipeline: Pipeline, webhook: Input) -> str | None:
    secret = _SECRET.fullmatch(webhook.with_.get("auth", {}).get("equals", ""))
    reference = pipeline.secrets.get(secret[1], "") if secret else ""
    return reference.removeprefix("env:") if reference.startswith("env:") else None


def _request(
    pipeline: Pipeline, webhook: Input, port: int, environment: Mapping[str, str]
) -> Iterator[str]:
    settings = webhook.with_
    token = environment.get(_token_variable(pipeline, webhook) or "")
    auth = settings.get("auth", {})
    if webhook.format != "json" or "hmac" in auth or (auth and not token):
        return
    url = f"http://127.0.0.1:{port}/in/{pipeline.name}{settings.get('path', '')}"
    method = ["-X", settings["method"]] if "method" in settings else []
    header = ["-H", f"{auth['header']}: {token}"] if token else []
    yield "# Then, from another terminal in that folder:"
    yield shlex.join(["curl", "-sS", *method, url, *header, "-d", f"@{_SAMPLE}"])
