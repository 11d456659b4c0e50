"""Requests to one bucket. Each is made once, in a thread, and raises `StepError`."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any, TypeVar

import attrs
import obstore
from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError
from obstore.store import S3Store

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.server import Server
from pipo_connectors.s3.manifest import S3Settings, bucket_problems
from pipo_connectors.s3.wording import failure_of
from pipo_lang.errors import PipoError
from pipo_lang.values import duration_ms

__all__ = ["Bucket"]

Result = TypeVar("Result")

_SECRETS = ("secret_access_key", "session_token")
_FIXED = ("bucket", "endpoint", "region", "access_key_id", *_SECRETS)


class Bucket:
    def __init__(self, settings: S3Settings, server: Server, clock: Clock) -> None:
        settings = _fixed(settings, server)
        self.name = settings.bucket
        self._endpoint = (
            settings.endpoint or f"https://s3.{settings.region}.amazonaws.com"
        ).rstrip("/")
        self.url = f"{self._endpoint}/{self.name}"
        self._clock = clock
        try:
            self._store = S3Store(self.name, **_options(settings, self._endpoint))
        except (BaseError, ValueError):
            message = f"the S3 client for {self.url} cannot be set up"
            hint = "check `endpoint`, and any AWS_* variables"
            raise PipoError("config", message, hint=hint) from None

    async def put(self, key: str, body: bytes, type: str, *, replaces: bool = True) -> bool:
        """False if it may not replace an object, and one is there."""

        def put() -> bool:
            try:
                obstore.put(
                    self._store,
                    key,
                    body,
                    attributes={"Content-Type": type},
                    mode="overwrite" if replaces else "create",
                    use_multipart=False,  # a crash would leave parts behind, which are billed
                )
            except (AlreadyExistsError, PreconditionError):
                return False
            return True

        return await self._request(put)

    async def size_of(self, key: str) -> int | None:
        """None if there is no such object."""

        def head() -> int | None:
            try:
                return obstore.head(self._store, key)["size"]
            except FileNotFoundError:
                return None

        return await self._request(head)

    async def holds(self, key: str, body: bytes) -> bool:
        if await self.size_of(key) != len(body):
            return False
        return await self._request(lambda: bytes(obstore.get(self._store, key).bytes()) == body)

    async def _request(self, request: Callable[[], Result]) -> Result:
        try:
            return await self._clock.in_thread(request)
        except (BaseError, OSError) as error:
            raise failure_of(str(error), self._endpoint, self.name) from None


def _fixed(settings: S3Settings, server: Server) -> S3Settings:
    written = {name: getattr(settings, name) for name in _FIXED}
    fixed: dict[str, Any] = {k: server.fixed(v).strip() for k, v in written.items() if v}
    for name in fixed.keys() & _SECRETS:
        if fixed[name]:
            server.hide(name, fixed[name])
    settings = attrs.evolve(settings, **fixed)
    for problem in bucket_problems(settings, is_rendered=True):
        raise PipoError("config", problem.message, hint=problem.hint)
    return settings


def _options(settings: S3Settings, endpoint: str) -> dict[str, Any]:
    """obstore fills whatever is left open from AWS_* variables, so little is left open."""
    options: dict[str, Any] = {
        "config": {
            "endpoint": endpoint,
            "aws_endpoint_url_s3": endpoint,
            "region": settings.region,
            "skip_signature": settings.identity == "anonymous",
            "virtual_hosted_style_request": False,
            "s3_express": False,
            "conditional_put": "etag",
        },
        "client_options": {
            "allow_http": endpoint.lower().startswith("http:"),
            "timeout": timedelta(milliseconds=min(duration_ms(settings.timeout), 86_400_000)),
        },
        # Retries are the pipeline's own, which are journaled and hold no worker.
        "retry_config": {"max_retries": 0},
    }
    if settings.identity != "ambient":
        # With a provider, it neither adds a token from the environment nor asks for a role.
        options["credential_provider"] = lambda: {
            "access_key_id": settings.access_key_id or "",
            "secret_access_key": settings.secret_access_key or "",
            "token": settings.session_token,
            "expires_at": None,
        }
    return options
