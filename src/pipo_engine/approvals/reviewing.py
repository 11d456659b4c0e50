"""Gather what a human needs in order to decide: the files, and what they could reach."""

from pipo_engine.approvals.describing import approval_of, contents_of
from pipo_engine.approvals.ledger import Ledger
from pipo_engine.approvals.standing import Standing
from pipo_engine.authoring.checker import Checker
from pipo_engine.engine import Engine
from pipo_engine.operations.approvals import Approval
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.compiler.requests import Request

__all__ = ["USUAL_BYTES", "Reviews"]

USUAL_BYTES = 64 << 10


class Reviews:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._checker = Checker(engine.nursery)  # its own, so that no agent keeps a human waiting
        self._outlines: dict[str, tuple[str, Value]] = {}  # by name, with the hash

    async def brief(self, standing: Standing) -> Approval:
        return approval_of(standing, await self._engine.part(Ledger).pipeline(standing.record.name))

    async def full(self, standing: Standing, *, most_bytes: float = USUAL_BYTES) -> Approval:
        """A file above `most_bytes` goes without its text."""
        approval = await self.brief(standing)
        approval["contents"] = contents_of(standing, most_bytes=most_bytes)
        try:
            outline = await self.outline(standing)
        except PipoError as error:
            approval["effects"], approval["reach"] = {}, []
            approval["obstacle"] = {"message": error.message, "hint": error.hint}
        else:
            approval["effects"], approval["reach"] = outline["places"], outline["effects"]
        return approval

    async def outline(self, standing: Standing) -> Value:
        """Raises `PipoError` if the effects cannot be told, and then nobody may approve them."""
        record = standing.record
        if not (record.is_whole and standing.has_source):
            message = f"the files of {record.name} are incomplete"
            raise PipoError("invalid_state", message, hint="have the agent write it again")
        seen, outline = self._outlines.get(record.name, ("", {}))
        if seen != standing.hash:
            home, snapshot = self._engine.home, standing.snapshot
            outline = await self._checker.check(Request(record.file, home, confined_to=snapshot))
            self._outlines[record.name] = standing.hash, outline
        if error := next((d for d in outline["diagnostics"] if d["severity"] == "error"), None):
            message = f"{record.file}:{error['line']}: {error['message']}"
            hint = "correct it, using only the files that the agent wrote"
            raise PipoError("invalid_pipeline", message, hint=hint)
        return outline
