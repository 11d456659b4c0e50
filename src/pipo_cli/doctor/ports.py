"""Whether each port is free, or held by the process that should hold it."""

from collections.abc import Iterator

from pipo_cli.doctor.findings import Finding, fine, problem, warning
from pipo_cli.doctor.subject import Stored, Subject
from pipo_cli.service.installing import port_of
from pipo_lang.errors import PipoError
from pipo_lang.wording import listed
from pipo_runner.listener.ports import bind
from pipo_runner.needs import own_port

__all__ = ["check_ports"]

_ENGINE = "the engine"


def check_ports(subject: Subject) -> Iterator[Finding]:
    wanted: dict[int, dict[str, bool]] = {}  # by whom, and whether that one is in use
    if port := _engine_port(subject):
        wanted[port] = {_ENGINE: True}
        yield from _of_engine(subject, port)
    for pipeline in subject.pipelines:
        if port := _pipeline_port(pipeline):
            wanted.setdefault(port, {})[pipeline.name] = pipeline.is_in_use
            if pipeline.runner:
                yield pipeline.own(fine(f"it holds port {port}"))
            elif taken := _why_taken(subject, port, "127.0.0.1"):
                fix = f"free it, or run `pipo start {pipeline.name} --listen PORT`"
                yield pipeline.at_its_next_start(problem("port_taken", taken, fix=fix))
        elif pipeline.wish.listens and subject.engine and not subject.engine.listen:
            message = "its http input has no port, and the engine has no gateway"
            fix = "set engine.listen in config.yaml, then run `pipo engine restart`"
            yield pipeline.at_its_next_start(problem("no_gateway", message, fix=fix))
    for port, users in wanted.items():
        if len(users) > 1:
            finding = problem if sum(users.values()) > 1 else warning
            fix = "give each its own; an input without `listen` is reached through the gateway"
            yield finding("port_shared", f"{listed(users, 'and')} want port {port}", fix=fix)


def _of_engine(subject: Subject, port: int) -> Iterator[Finding]:
    engine, service, written = subject.engine, subject.service, subject.config.engine.listen
    if service and service.listen and written not in (None, service.listen):
        message = f"the service's --listen {port} overrides engine.listen, which is {written}"
        yield warning("port_overridden", message, fix="run `pipo service install` without it")
    if engine and engine.listen == port:
        yield fine(f"the engine holds port {port}")
        return
    host = subject.config.engine.host
    if taken := _why_taken(subject, port, host):
        fix = "free it, or set another as engine.listen in config.yaml"
        yield problem("port_taken", f"the engine {taken}", fix=fix)
    if engine:
        restart = service.command("restart") if service else "pipo engine restart"
        message = f"the engine is on port {engine.listen or 'none'}, and is set up for {port}"
        yield warning("port_differs", message, fix=f"run `{restart}`")
    elif not taken:
        yield fine(f"the engine's port {port} is free")


def _engine_port(subject: Subject) -> int | None:
    """None or 0 if any will do."""
    if subject.service and subject.readable_config:
        return port_of(subject.service, subject.config)
    return subject.config.engine.listen or (subject.engine.listen if subject.engine else None)


def _pipeline_port(pipeline: Stored) -> int | None:
    if pipeline.runner:
        return pipeline.runner.listen
    return own_port(pipeline.plan, pipeline.wish.options.listen) if pipeline.plan else None


def _why_taken(subject: Subject, port: int, host: str) -> str | None:
    try:
        bind(port, subject.home, host=host).close()
    except PipoError as error:
        return error.message
    return None
