"""An input's `auth`, as a `Requester` takes it."""

import attrs

from pipo_connectors.http_call.requesting import Credentials
from pipo_lang.values import Value

__all__ = ["auth_of"]


def auth_of(credentials: Credentials | None) -> Value:
    return credentials and attrs.asdict(credentials, filter=lambda _, value: value is not None)
