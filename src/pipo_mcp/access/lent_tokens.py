"""Tokens that the engine lends to a process of its own user, for as long as that lives."""

from typing import NamedTuple

from pipo_engine.access.tokens import digest_of, new_token
from pipo_engine.engine import Engine
from pipo_lang.errors import PipoError
from pipo_mcp.access.agents import Agent
from pipo_runner.control.processes import is_alive, start_of

__all__ = ["LentTokens"]


class _Loan(NamedTuple):
    agent: Agent
    pid: int
    start: int | None

    @property
    def lasts(self) -> bool:
        return is_alive(self.pid, self.start)


class LentTokens:
    def __init__(self, engine: Engine) -> None:
        self._masker = engine.masker
        self._loans: dict[str, _Loan] = {}  # by the token's digest

    @property
    def agents(self) -> list[Agent]:
        return [loan.agent for loan in self._loans.values() if loan.lasts]

    def lend(self, agent: Agent, *, pid: int) -> str:
        if not (loan := _Loan(agent, pid, start_of(pid))).lasts:
            hint = "run this on the engine's machine, and in its container if it has one"
            raise PipoError("not_found", f"the engine sees no process {pid}", hint=hint)
        token = f"pipo_lt_{new_token()}"
        self._loans = {digest: each for digest, each in self._loans.items() if each.lasts}
        self._loans[digest_of(token)] = loan
        self._masker.learn([("a lent MCP token", token)], are_passing=True)
        return token

    def holder_of(self, token: str) -> Agent | None:
        loan = self._loans.get(digest_of(token))
        return loan.agent if loan and loan.lasts else None
