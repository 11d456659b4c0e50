"""Read and check a home's config.yaml and bots.json. No message repeats a value.

This imports the parser, so a runner has the compiler's child do it.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import attrs

from pipo_lang.checking.findings import Finding, located
from pipo_lang.checking.shape import violations_of
from pipo_lang.errors import PipoError
from pipo_lang.loading import MAX_BYTES, Document, Position, YamlError, load, source_text
from pipo_lang.model.structure import structure
from pipo_lang.values import Value
from pipo_runner.config.bots import Bots, BotsFile
from pipo_runner.config.model import Config
from pipo_runner.config.rules import Written, bots_findings, config_findings
from pipo_runner.home import Home

__all__ = ["load_bots", "load_config", "written_config"]

_VARIABLE = re.compile(r"""env:[^\s="']+""")

Rules = Callable[[Written], Iterable[Finding]]


def load_config(home: Home, *, engine_flags: Mapping[str, Value] | None = None) -> Config:
    """Raises `PipoError`, with all of the file's problems. The flags replace `engine` keys."""
    written = written_config(home)
    if engine_flags:
        written |= {"engine": {**written.get("engine", {}), **engine_flags}}
        for found in _findings(written, Config, config_findings):
            message = found.message.replace("engine.", "--", found.path[-1] in engine_flags)
            raise PipoError("config", message, hint=found.hint)
    return structure(written, Config)


def written_config(home: Home) -> Value:
    """The file as checked JSON values."""
    try:
        document = load(_read(home.config_file))
    except YamlError as error:
        raise _unreadable(home.config_file, error) from None
    if isinstance(written := document.value, dict | None):
        # A section whose every line is commented out is null.
        sections = {key: section for key, section in (written or {}).items() if section is not None}
        document = attrs.evolve(document, value=sections)
    return _checked(home.config_file, document, Config, config_findings)


def load_bots(home: Home) -> Bots:
    """Never raises: what is wrong with the file is in `damage`."""
    path, text = home.bots_file, ""
    try:
        try:
            text = source_text(_read(path))
            document = _json_document(text if os.path.exists(path) else "{}")
        except YamlError as error:
            raise _unreadable(path, error) from None
        bots = Bots(
            telegram=structure(_checked(path, document, BotsFile, bots_findings), BotsFile).telegram
        )
    except PipoError as error:
        bots = Bots(damage=error.message)
    # From the text, so that even a damaged file's variables are kept from child processes.
    return attrs.evolve(bots, secret_references=_VARIABLE.findall(text))


def _json_document(text: str) -> Document:
    try:
        json.loads(text.rstrip(), parse_int=str)
    except json.JSONDecodeError as error:
        message, position = (
            f"this is not valid JSON: {error.msg}",
            Position(error.lineno, error.colno),
        )
        raise YamlError(message, position, hint="check the commas, quotes and brackets") from None
    except RecursionError:
        pass  # the loader says where
    # But for tabs between its values, JSON is YAML, whose loader knows positions.
    return load(text.replace("\t", " "))


def _read(path: str) -> bytes:
    if not os.path.lexists(path):
        return b""
    try:
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        message = f"{path} cannot be read: {error.strerror}"
        raise PipoError("config", message, hint="check its permissions") from None


def _checked(path: str, document: Document, shape: type, rules: Rules) -> Value:
    if found := located(_findings(document.value, shape, rules), document):
        raise _refusal(path, [(each.line, each.col, each.message, each.hint) for each in found])
    return document.value


def _findings(value: Value, shape: type, rules: Rules) -> list[Finding]:
    findings = [_in_its_list(each, value) for each in violations_of(value, shape, ())]
    return [*findings, *rules(Written(value, {each.path for each in findings}))]


def _in_its_list(finding: Finding, value: Any) -> Finding:
    """A shape finding spells its indexes as text, and would be placed at the whole list."""
    steps: list[str | int] = []
    for step in finding.path:
        steps.append(int(step) if isinstance(value, list) else step)
        value = value[steps[-1]]
    return attrs.evolve(finding, located_by=tuple(steps))


def _unreadable(path: str, error: YamlError) -> PipoError:
    # The parser's own words may quote a piece of a value.
    message = re.sub(r"(?s)(?<=not valid YAML): .*", "", error.message)
    return _refusal(path, [(*error.position, message, error.hint)])


def _refusal(path: str, problems: list[tuple[int, int, str, str]]) -> PipoError:
    lines = [f"  {path}:{line}:{col}: {what}\n    {hint}" for line, col, what, hint in problems]
    count = "a problem" if len(lines) == 1 else f"{len(lines)} problems"
    message = "\n".join([f"{os.path.basename(path)} has {count}:", *lines])
    return PipoError("config", message, hint="correct the file, then start again")
