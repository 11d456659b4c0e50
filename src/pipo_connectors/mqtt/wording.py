"""Turn a socket's errors and a broker's reason codes into errors with the right type and hint."""

from paho.mqtt.reasoncodes import ReasonCode

from pipo_connectors.failures import StepError
from pipo_connectors.mqtt.broker import Broker

__all__ = ["lost", "refused_login", "refused_message", "too_slow", "unreachable"]

_BAD_LOGIN = (134, 135)
_LOGIN_HINTS = {
    132: "Pipo speaks MQTT 5; turn that on at the broker",
    133: "set another client_id",
}
_UNSPECIFIED, _PROTOCOL_ERROR, _TAKEN_OVER = 128, 130, 142
# The reasons for which the same message would be refused again.
_MESSAGE_HINTS = {
    135: "let this user publish to that topic in the broker's access rules",
    144: "see which topics the broker allows",
    149: "send less, or raise the broker's limit",
    153: "see which payloads the broker allows",
    154: "remove `retain`, or allow it at the broker",
}
_SCHEME_HINT = "check the port, and whether the broker wants mqtt:// or mqtts://"


def unreachable(broker: Broker, error: OSError) -> StepError:
    if isinstance(error, TimeoutError):
        return too_slow(broker)
    if why := getattr(error, "verify_message", None):
        message = f"the certificate of {broker.origin} is not trusted: {why}"
        hint = "name its authority in tls.ca, and use the host name that it was made for"
        return StepError("connection", message, hint=hint)
    message = f"cannot connect to {broker.origin}: {error.strerror or error}"
    is_tls = hasattr(error, "library") or isinstance(error, ConnectionResetError)
    hint = _SCHEME_HINT if is_tls else "check `url`, and that the broker is running"
    return StepError("connection", message, hint=hint)


def too_slow(broker: Broker) -> StepError:
    message = f"{broker.origin} did not answer within {broker.timeout_s:g}s"
    return StepError("timeout", message, hint="check `url` and the broker, or raise `timeout`")


def refused_login(broker: Broker, reason: ReasonCode) -> StepError:
    if reason.value in _BAD_LOGIN:
        what = "the username or password" if broker.address.username else "a client with no login"
        message = f"{broker.origin} refused {what}"
        return StepError("connection", message, hint="check `username` and `password`")
    message = f"{broker.origin} refused the connection: {str(reason).lower()}"
    hint = _LOGIN_HINTS.get(reason.value, "see the broker's log")
    return StepError("connection", message, hint=hint)


def lost(broker: Broker, reason: ReasonCode | None, *, was_open: bool) -> StepError:
    """A hang-up over one message halves its group. It is not permanent: others share its fate."""
    if not was_open:
        message = f"{broker.origin} closed the connection before the login was answered"
        hint = f"{_SCHEME_HINT} or a client certificate; it must speak MQTT 5, not only 3.1.1"
        return StepError("connection", message, hint=hint)
    code = _UNSPECIFIED if reason is None else reason.value
    why = "" if code in (0, _UNSPECIFIED) else f": {str(reason).lower()}"
    message = f"lost the connection to {broker.origin}{why}"
    if code == _PROTOCOL_ERROR:
        message += ", which is also how mosquitto refuses a payload that is too large"
        return StepError("status", message, hint="see the broker's log and its message_size_limit")
    if code in _MESSAGE_HINTS:
        return StepError("status", message, hint=_MESSAGE_HINTS[code])
    hint = "Pipo connects again by itself; if this goes on, another client may have its client_id"
    if code == _TAKEN_OVER:
        hint = "give each client its own client_id"
    return StepError("connection", message, hint=hint)


def refused_message(broker: Broker, reason: ReasonCode, topic: str) -> StepError:
    message = f"{broker.origin} refused a message to {topic}: {str(reason).lower()}"
    if hint := _MESSAGE_HINTS.get(reason.value):
        return StepError("constraint", message, hint=hint)
    return StepError("connection", message, hint="see the broker's log and its quotas")
