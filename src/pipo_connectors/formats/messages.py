"""Read one message of a stream or a broker as a packet's data."""

import base64

from pipo_lang.values import JsonError, Value, read_json

__all__ = ["message_data"]


def message_data(message: str | bytes, parse: str) -> Value:
    """Bytes are a binary message. Raises `JsonError` only if `parse` is json."""
    if parse != "text":
        try:
            return read_json(message)
        except JsonError:
            if parse == "json":
                raise
    if isinstance(message, str):
        return message
    if parse == "text":
        return message.decode(errors="replace")
    return {"base64": base64.b64encode(message).decode(), "size": len(message)}
