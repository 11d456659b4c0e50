"""Judge an agent's edits against `agent.edit`. Pure: it sees only the parsed documents."""

from collections.abc import Iterator, Sequence

from pipo_lang.model.pipeline import AgentPolicy
from pipo_lang.wording import listed
from pipo_runner.operations.results import Problem
from pipo_runner.proposals.edits import Edit, is_covered

__all__ = ["FORBIDDEN", "beyond_policy"]

FORBIDDEN = ("output", "delivered", "secrets", "agent", "agent_budget")


def beyond_policy(policy: AgentPolicy, edits: Sequence[Edit]) -> Iterator[Problem]:
    may_edit = policy.control and policy.edit
    if not may_edit:
        yield Problem(
            code="not_allowed",
            message="this pipeline does not let agents change it",
            hint="ask its owner to set agent.control: true, and to list paths under agent.edit",
        )
    for edit in edits:
        if edit.path[0] in FORBIDDEN:
            yield Problem(
                code="forbidden_path",
                message=f"an agent may never change {edit.name}",
                hint=f"leave {listed(FORBIDDEN, 'and')} as they are, or ask a human",
                path=edit.name,
            )
        elif may_edit and not any(is_covered(edit.path, pattern) for pattern in policy.edit):
            yield Problem(
                code="not_editable",
                message=f"{edit.name} is not under agent.edit",
                hint=f"leave it as it is, and change only {listed(policy.edit)}",
                path=edit.name,
            )
