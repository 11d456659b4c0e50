"""Answer one route: admit the sender, read the body, journal it, and only then reply."""

from pipo_connectors.capabilities.intake import Intake, Receipt, Record, Unavailable
from pipo_connectors.capabilities.routes import Refusal, Reply, Request, Routes
from pipo_connectors.http_input.access import Access
from pipo_connectors.http_input.bodies import GZIP_MAX_RATIO, BodyReader, is_zipped, unzip
from pipo_connectors.http_input.manifest import HttpInputSettings
from pipo_lang.model.pipeline import Input
from pipo_lang.values import Value, duration_ms, size_in_bytes, write_json

__all__ = ["HttpInput"]

_LARGE_BYTES = 256 << 10


class HttpInput:
    def __init__(
        self, settings: HttpInputSettings, block: Input, *, intake: Intake, routes: Routes
    ) -> None:
        self._intake = intake
        self._access = Access(settings)
        self._reader = BodyReader(block.format, settings, most_packets=intake.capacity)
        self._max_body = size_in_bytes(settings.max_body)
        self._follow = settings.respond == "delivered"
        self._timeout_s = duration_ms(settings.timeout) / 1000
        self._many = block.format == "csv"
        # In order of precedence: a table gets the first status that any of its rows has.
        self._statuses = {
            "rejected": block.on_invalid.respond,
            "dead_lettered": 502,
            "accepted": 202,
            "escalated": 202,
            "delivered": 200,
            "filtered": 200,
        }
        routes.serve(settings.method, settings.path, self._answer)

    async def _answer(self, request: Request) -> Reply:
        # A sender forgets a packet once it is answered. Answer before the commit
        # and a crash in between loses the only copy.
        receipts = await self._journal(request)
        if self._follow:
            request.release()
            await self._intake.settled(receipts, within=self._timeout_s)
        if not self._many:
            if (
                receipts[0].state == "accepted" and not receipts[0].is_duplicate
            ):  # as nearly all are
                return Reply(202, f'{{"packet_id":"{receipts[0].packet_id}","state":"accepted"}}')
            return Reply(self._statuses[receipts[0].state], write_json(_entry(receipts[0])))
        states = {receipt.state for receipt in receipts}
        status = next(status for state, status in self._statuses.items() if state in states)
        return Reply(status, write_json({"packets": [_entry(receipt) for receipt in receipts]}))

    async def _journal(self, request: Request) -> list[Receipt]:
        self._access.admit_head(request)
        zipped = is_zipped(request)
        size = await request.receive(self._max_body)
        body = await request.take(size * GZIP_MAX_RATIO if zipped else size)
        self._access.admit_body(request, body)
        if zipped:
            body = unzip(body, limit=self._max_body)
            request.release(keep=len(body))
        if len(body) > _LARGE_BYTES:
            packets = await request.aside(lambda: self._reader.packets(request, body))
        else:
            packets = self._reader.packets(request, body)
        try:
            records = [Record(data, request.peer) for data in packets]
            return await self._intake.offer(records, follow=self._follow)
        except Unavailable as error:
            raise Refusal(503, error.message, hint=error.hint) from None


def _entry(receipt: Receipt) -> dict[str, Value]:
    entry = {"packet_id": receipt.packet_id, "state": receipt.state}
    if receipt.error is not None:
        entry["error"] = receipt.error
    if receipt.rule is not None:
        entry["rule"] = receipt.rule
    return entry
