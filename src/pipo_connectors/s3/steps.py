"""The `s3` output and tap, and the check `object_exists`. A receipt is an object's key and size."""

from collections.abc import Sequence

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.memory import Memory
from pipo_connectors.capabilities.server import Server
from pipo_connectors.failures import StepError
from pipo_connectors.outputs import Question, Write, Written
from pipo_connectors.s3.batches import Batches, fingerprint, name_of
from pipo_connectors.s3.bucket import Bucket
from pipo_connectors.s3.contents import Contents
from pipo_connectors.s3.keys import checked_key
from pipo_connectors.s3.manifest import S3_OUTPUT, ObjectExistsSettings, S3Settings
from pipo_lang.values import Value
from pipo_lang.wording import quoted

__all__ = ["ObjectExists", "S3Output", "S3Tap"]


class S3Output:
    def __init__(
        self,
        settings: S3Settings,
        fields: Sequence[str],
        *,
        server: Server,
        memory: Memory,
        clock: Clock,
        is_batched: bool,
    ) -> None:
        # A packet with a key of its own is an object of its own.
        self._is_batched = is_batched and settings.key is None
        self._settings = settings
        self._bucket = Bucket(settings, server, clock)
        self._contents = Contents(settings, fields, is_batched=self._is_batched)
        self._batches = Batches(self._bucket.url, memory, clock)

    async def send(self, writes: Sequence[Write]) -> list[Written]:
        if self._is_batched:
            return await self._send_batch(writes)
        return [await self._send_alone(write) for write in writes]

    async def _send_alone(self, write: Write) -> Written:
        bucket, contents, is_named = self._bucket, self._contents, self._settings.key is not None
        key = checked_key(write.target + ("" if is_named else write.key + contents.extension))
        body = contents.of([write])
        replaces = not is_named or self._settings.mode == "replace" or write.earlier is not None
        is_stored = await bucket.put(key, body, contents.type, replaces=replaces)
        if not (is_stored or await bucket.holds(key, body)):
            raise StepError(
                "constraint",
                f"{bucket.name} already has a different object {quoted(key)}",
                hint="give each packet its own `key`, or set mode: replace",
            )
        return self._written(key, len(body))

    async def _send_batch(self, writes: Sequence[Write]) -> list[Written]:
        contents = self._contents
        prints = [fingerprint(write, contents.extension) for write in writes]
        keys = await self._batches.earlier_keys(prints)
        keys = [None if write.is_rerun else key for write, key in zip(writes, keys, strict=True)]
        sizes = {key: await self._size_if_known(key) for key in set(keys) if key}
        if due := [place for place, key in enumerate(keys) if not key or sizes[key] is None]:
            members, first = [prints[place] for place in due], writes[due[0]]
            new = checked_key(first.target + name_of(first, members) + contents.extension)
            body = contents.of([writes[place] for place in due])
            await self._batches.note(new, members)
            await self._bucket.put(new, body, contents.type)
            sizes[new] = len(body)
            for place in due:
                keys[place] = new
        return [self._written(key, sizes[key]) for key in keys if key]

    async def _size_if_known(self, key: str) -> int | None:
        try:
            return await self._bucket.size_of(key)
        except StepError as error:
            if error.status != 403:
                raise
            return None  # it may only write, so a repeat is the safe side

    def _written(self, key: str, size: int | None) -> Written:
        return Written({"bucket": self._bucket.name, "key": key, "size": size}, [key, size])


class S3Tap:
    def __init__(
        self, settings: S3Settings, *, server: Server, memory: Memory, clock: Clock
    ) -> None:
        self._output = S3Output(
            settings, (), server=server, memory=memory, clock=clock, is_batched=False
        )

    async def call(self, settings: dict[str, Value], data: Value, key: str, meta: Value) -> Value:
        await self._output.send([S3_OUTPUT.prepare(settings, data, key)])
        return data


class ObjectExists:
    def __init__(
        self, settings: ObjectExistsSettings, output: S3Settings, *, server: Server, clock: Clock
    ) -> None:
        self._bucket = Bucket(output, server, clock)

    async def ask(self, questions: Sequence[Question]) -> list[str | None]:
        wanted = [
            (checked_key(each.settings["key"]), None) if "key" in each.settings else each.receipt
            for each in questions
        ]
        sizes = {key: await self._bucket.size_of(key) for key in {key for key, _ in wanted}}
        return [self._why_not(key, size, sizes[key]) for key, size in wanted]

    def _why_not(self, key: str, written: int | None, found: int | None) -> str | None:
        if found is None:
            return f"{self._bucket.name} has no object {quoted(key)}"
        if written not in (None, found):
            return f"{quoted(key)} has {found:,} bytes, not the {written:,} that were written"
        return None
