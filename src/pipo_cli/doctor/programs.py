"""Whether the programs that pipelines run are there. None of them is run."""

import os
from collections.abc import Iterator

from pipo_cli.doctor.findings import Finding, fine, problem
from pipo_cli.doctor.subject import Subject
from pipo_connectors.capabilities.program.locating import Locator
from pipo_connectors.failures import StepError
from pipo_runner.config import AgentSettings
from pipo_runner.needs import agent_command
from pipo_runner.plan import Plan

__all__ = ["check_programs"]


def check_programs(subject: Subject) -> Iterator[Finding]:
    found = set()
    for pipeline in subject.pipelines:
        if not (plan := pipeline.plan):
            continue
        environment, commands = subject.environment_for(pipeline), list(_commands(plan, subject))
        locator = Locator(
            base=os.path.dirname(plan.file),
            commands=commands,
            beginnings=(),
            search_path=environment.variables.get("PATH", os.defpath),
        )
        for command in dict.fromkeys(commands):
            try:
                found.add(locator.program(command))
            except StepError as error:
                message, fix = error.message, error.hint
                if "/" not in command:
                    message += f" in {environment.name}"
                    again = (
                        "run `pipo service install`" if subject.service else "start a new engine"
                    )
                    fix = f"install it, or put its folder on your PATH and {again}"
                yield pipeline.at_its_next_start(problem("program_missing", message, fix=fix))
    if found:
        yield fine(f"found {', '.join(sorted(found))}")


def _commands(plan: Plan, subject: Subject) -> Iterator[str]:
    """But for those that a packet, a secret or a variable completes."""
    for step, grants in plan.grants.items():
        agent = plan.definition.get("nodes", {}).get(step, {}).get("agent", "")
        settings = subject.config.agents.get(agent, AgentSettings())
        for grant in grants:
            if grant.kind == "run" and grant.whole and "${" not in grant.target:
                yield agent_command(grant.target, settings, subject.home) if agent else grant.target
