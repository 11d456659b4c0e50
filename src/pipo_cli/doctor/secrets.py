"""Whether every secret reference resolves, in the environment that its runner would get."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from pipo_cli.doctor.findings import Finding, fine, from_error, problem, warning
from pipo_cli.doctor.needs import Need, needs_of_home, needs_of_pipeline
from pipo_cli.doctor.subject import Environment, Stored, Subject
from pipo_lang.errors import PipoError
from pipo_lang.wording import listed, quoted
from pipo_runner.secrets.providers import resolve_secrets

__all__ = ["check_secrets"]

_AT_ONCE = 16  # each provider has a deadline, and these pass side by side


def check_secrets(subject: Subject) -> Iterator[Finding]:
    reads: list[tuple[Stored | None, Need, Environment]] = [
        (None, need, subject.environment) for need in needs_of_home(subject)
    ]
    for pipeline in subject.pipelines:
        environment = subject.environment_for(pipeline)
        reads += [(pipeline, need, environment) for need in needs_of_pipeline(pipeline, subject)]
        yield from map(pipeline.at_its_next_start, _refusals(pipeline, subject))
    others = [need.reference for _, need, _ in reads]
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        found = list(pool.map(lambda read: _judged(read[1], read[2], others, subject), reads))
    for (owner, _, _), finding in zip(reads, found, strict=True):
        if finding:
            yield owner.at_its_next_start(finding) if owner else finding
    resolved = f"{found.count(None)} of {len(reads)} references resolve"
    yield fine(f"{resolved}, in {subject.environment.name}" if reads else "none is referred to")


def _judged(
    need: Need, environment: Environment, others: list[str], subject: Subject
) -> Finding | None:
    name, reference, folder = need
    if need.variable and need.variable not in environment.variables:
        message = f"{need.variable}, for {quoted(name)}, is not set in {environment.name}"
        return problem("variable_missing", message, fix=environment.fix)
    try:
        read = resolve_secrets(
            {name: reference}, environment.variables, folder=folder, others=others
        )
    except PipoError as error:
        return from_error("secret_unreadable", error)
    if not read[name] and not name.startswith("env."):
        message = f"{reference}, for {quoted(name)}, is empty"
        return warning("secret_empty", message, fix="give it its value")
    if subject.service and reference.startswith("keyring:"):
        message = f"{reference} resolves here, but a service seldom has an unlocked keyring"
        return warning("keyring_in_service", message, fix="keep the secret in a `file:` instead")
    return None


def _refusals(pipeline: Stored, subject: Subject) -> Iterator[Finding]:
    """What the home's own files withhold from it."""
    if not pipeline.plan:
        return
    allowed, declared = subject.config.engine.env_allow, pipeline.plan.definition.get("env", [])
    barred = [name for name in declared if name not in allowed]
    if barred and pipeline.wish.is_supervised and subject.readable_config:
        message = f"it needs {listed(barred, 'and')}, which the engine does not pass on"
        fix = f"list it under engine.env_allow in {subject.home.config_file}"
        yield problem("variable_barred", message, fix=fix)
    grants = (grant for each in pipeline.plan.grants.values() for grant in each)
    for bot in dict.fromkeys(g.target for g in grants if g.kind == "bot" and g.target):
        try:
            if not subject.bots.damage:
                subject.bots.choose(None if bot == "default" else bot, file=subject.home.bots_file)
        except PipoError as error:
            yield from_error("bot_missing", error)
