"""All that one agent can reach: the engine's operations, narrowed to its token and each policy.

Nothing else in this package touches a pipeline. A call is checked in this order: the token's
scope, the arguments, its allowlist, `agent.control`, `agent.actions`. Whatever comes back, an
error too, is redacted, then masked, and only then cut.
"""

from functools import cached_property, partial
from typing import NamedTuple

import attrs
import trio

from pipo_engine.engine import Engine
from pipo_engine.web.errors import log_bug
from pipo_lang.errors import PipoError, lone_error
from pipo_lang.model.reflection import fields_of
from pipo_lang.values import Value, clean
from pipo_mcp.access.agents import Agent
from pipo_mcp.redaction.redacting import redacted
from pipo_mcp.tools import refusals
from pipo_mcp.tools.cutting import fitted, part_of
from pipo_mcp.tools.declaring import Call, Tool
from pipo_mcp.tools.policies import Policies, Policy
from pipo_mcp.tools.schemas import ERROR_SCHEMA, arguments_of, output_schema, words_of
from pipo_mcp.tools.screening import Screen
from pipo_runner.operations.handling import OperationError, described, unexpected_error
from pipo_runner.operations.table import OPERATIONS
from pipo_runner.operations.validation import checked_arguments
from pipo_runner.secrets.masking import Masker

__all__ = ["Reach", "Refusal"]

Object = dict[str, Value]

_READ_ON = "call again with `part` set to one of `cut.parts` to read it in full"
_READ_ELSEWHERE = "the call was carried out in full; get_proposal and inspect_packet show more"
_ERROR_WORDS = frozenset({"error", "hint", "code"})


class Refusal(OperationError):
    """An error that is fit for the agent to see, as `{error, hint, code, …}`."""

    def __init__(self, body: Object) -> None:
        super().__init__(body["code"], body["error"], hint=body["hint"])
        self.body = body


class _Admitted(NamedTuple):
    pipeline: str | None = None
    policy: Policy | None = None
    is_own: bool = False


class Reach:
    def __init__(self, engine: Engine, agent: Agent, *, bearer: str = "") -> None:
        self._engine = engine
        self._agent = agent
        self._bearer = bearer
        self._policies = engine.part(Policies)

    async def call(self, tool: Tool, given: Value) -> Value:
        """Raises `Refusal`, and nothing else."""
        admitted = _Admitted()
        try:
            with lone_error():
                if not self._agent.may(tool.scope):
                    raise refusals.beyond_scope(tool.name, tool.scope, self._agent.scope)
                args = _checked(tool, given)
                admitted = await self._admit(args.pop("pipeline", None), tool)
                part, offset = args.pop("part", None), args.pop("offset", 0)
                result = await tool.run(self._call(admitted, args))
                result = await self._redacted(result, admitted)
                return await self._engine.threads.run(self._finished, result, tool, part, offset)
        except Exception as error:  # noqa: BLE001 - a bug's text must not reach the agent either
            raise await self.refusal(error, admitted) from None

    async def read(self, pipeline: str, op: str, args: Value = None) -> Value:
        """One of a runner's reads, whole. Raises `Refusal`."""
        assert OPERATIONS[op].scope == "read"
        admitted = _Admitted()
        try:
            admitted = await self._admit(pipeline, None)
            result = await self._redacted(await self._ask(pipeline, op, args), admitted)
        except PipoError as error:
            raise await self.refusal(error, admitted) from None
        screen = self._screen(words_of(OPERATIONS[op].result))
        return await self._engine.threads.run(screen.record, result)

    async def pipelines(self) -> list[str]:
        """Those that `read` answers for."""
        return [each["name"] for each in await self._overview() if each["agent_control"]]

    def mask(self, text: str) -> str:
        if self._bearer and self._bearer[:8] in text:
            text = self._bearer_masker.mask(text)
        return self._engine.masker.mask(text)

    @cached_property
    def _bearer_masker(self) -> Masker:
        """Too slow to make for every request."""
        return Masker([("token", self._bearer)])

    async def refusal(self, error: Exception, admitted: _Admitted | None = None) -> Refusal:
        """Any other exception than a `PipoError` is a bug, of which only the log is told."""
        if isinstance(error, Refusal):
            return error
        if not isinstance(error, PipoError):
            log_bug(self._engine, error)
            error = unexpected_error()
        fields = described(error, str)
        body = {"error": fields.pop("message"), "hint": fields.pop("hint")} | fields
        body = await self._redacted(body, admitted or _Admitted())
        body = self._screen(_ERROR_WORDS | {error.code}).record(body)
        return Refusal(fitted(body, ERROR_SCHEMA, way_on="mend what is shown, and try again"))

    async def _admit(self, name: str | None, tool: Tool | None) -> _Admitted:
        if name is None:
            return _Admitted()
        gate, action = (tool.gate, tool.action) if tool else ("open", None)
        if not self._may_see(name):
            is_for_authors = tool and tool.is_for_authors
            raise refusals.off_the_list(name) if is_for_authors else refusals.unknown(name)
        if gate == "new":
            return _Admitted(name)
        await self._engine.ready.wait()
        policy = await self._policies.now(name) if self._engine.home.has_pipeline(name) else None
        if gate == "own_or_open" and await self._is_own(name):
            return _Admitted(name, policy, is_own=True)
        if not policy:
            raise refusals.unstarted(name) if await self._is_own(name) else refusals.unknown(name)
        if not policy["control"]:
            raise refusals.closed(name, is_own=await self._is_own(name))
        if action and action not in policy["actions"]:
            raise refusals.not_an_action(name, action, policy["actions"])
        return _Admitted(name, policy)

    def _may_see(self, name: str) -> bool:
        return self._agent.pipelines is None or name in self._agent.pipelines

    async def _is_own(self, name: str) -> bool:
        authorship = await self._engine.perform("authorship", {"name": name})
        return bool(authorship["by"] == self._agent.name)

    def _call(self, admitted: _Admitted, args: Object) -> Call:
        return Call(
            args=args,
            pipeline=admitted.pipeline,
            by=self._agent.name,
            is_own=admitted.is_own,
            policy=admitted.policy,
            ask=partial(self._ask, admitted.pipeline or ""),
            perform=self._engine.perform,
            may_see=self._may_see,
            overview=self._overview,
        )

    async def _ask(self, name: str, op: str, args: Value) -> Value:
        if not self._engine.home.has_pipeline(name):  # the engine's own error names the others
            raise refusals.unknown(name)
        return (await self._engine.perform("ask", {"name": name, "op": op, "args": args}))["result"]

    async def _overview(self) -> list[Object]:
        everyone = (await self._engine.perform("pipelines"))["pipelines"]
        self._policies.keep_only({each["name"] for each in everyone})
        visible = [each for each in everyone if self._may_see(each["name"])]
        shown = {each["name"]: {"name": each["name"], "agent_control": False} for each in visible}

        async def open_up(listed: Value) -> None:
            name = listed["name"]
            if (policy := await self._policies.of_listed(listed)) and policy["control"]:
                whole = await self._redacted(listed, _Admitted(name, policy))
                shown[name] = whole | {"agent_control": True}

        async with trio.open_nursery() as looks:
            for each in visible:
                looks.start_soon(open_up, each)
        return list(shown.values())

    async def _redacted(self, value: Value, admitted: _Admitted) -> Value:
        async def packet_data(ids: list[str]) -> Value:
            return (await self._ask(admitted.pipeline or "", "payloads", {"ids": ids}))["packets"]

        paths = admitted.policy["redact"] if admitted.policy else ()
        return await redacted(value, paths=paths, packet_data=packet_data)

    def _screen(self, words: frozenset[str]) -> Screen:
        home, allowed = self._engine.home.path, self._agent.pipelines
        return Screen(mask=self.mask, home=home, allowed=allowed, words=words)

    def _finished(self, result: Value, tool: Tool, part: str | None, offset: int) -> Value:
        result = self._screen(words_of(*tool.results)).record(result)
        if part is not None:
            return part_of(result, part, offset)
        way_on = _READ_ON if tool.is_read_only else _READ_ELSEWHERE
        return fitted(result, output_schema(tool), way_on=way_on, paging=tool.paging)


def _checked(tool: Tool, given: Value) -> Object:
    cls = arguments_of(tool)
    checked = attrs.asdict(checked_arguments(cls, clean(given), asker=tool.name))
    return {
        field.key: value
        for field in fields_of(cls)
        if (value := checked[field.name]) is not None or field.default is attrs.NOTHING
    }
