"""The driver's errors as Pipo's: a type for the rules, what is wrong, and what to do."""

import re

from confluent_kafka import KafkaError

from pipo_connectors.failures import StepError

__all__ = ["Refusal", "failure_of", "missing_topic"]

_TIMEOUTS = {
    KafkaError._TIMED_OUT,
    KafkaError._TIMED_OUT_QUEUE,
    KafkaError._MSG_TIMED_OUT,
    KafkaError.REQUEST_TIMED_OUT,
}
_UNREACHABLE = {KafkaError._TRANSPORT, KafkaError._ALL_BROKERS_DOWN}
_NO_TOPIC = {KafkaError._UNKNOWN_TOPIC, KafkaError.UNKNOWN_TOPIC_OR_PART}
_BAD_LOGIN = {
    KafkaError._AUTHENTICATION,
    KafkaError.SASL_AUTHENTICATION_FAILED,
    KafkaError.UNSUPPORTED_SASL_MECHANISM,
}
_FORBIDDEN = {
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
}
_TOO_LARGE = {KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE}
_INVALID = {KafkaError.INVALID_RECORD, KafkaError.INVALID_TIMESTAMP, KafkaError.TOPIC_EXCEPTION}
# The driver says this when the line drops in mid-login, under the code of a bad login.
_CUT_OFF = re.compile(r"Broker transport failure|Timed out|Disconnected|Connection reset", re.I)
_NOISE = re.compile(r"^\S+:\d+/\w+: | \(after \d+ms in state .*\)$")


class Refusal(StepError):
    """The cluster was reached and said no, so waiting will not help until something is changed."""


def missing_topic(topic: str | None, *, brokers: str) -> Refusal:
    named = f"the topic '{topic}'" if topic else "a topic"
    hint = "check its name, or create it: Pipo never creates a topic"
    return Refusal("schema", f"{named} does not exist at {brokers}", hint=hint)


def failure_of(error: KafkaError, *, brokers: str, topic: str | None = None) -> StepError:
    code, said = error.code(), _NOISE.sub("", error.str())
    kafka = f"Kafka at {brokers}"
    if code in _NO_TOPIC:
        return missing_topic(topic, brokers=brokers)
    if code in _TOO_LARGE:
        hint = "send less, or raise the topic's max.message.bytes"
        return StepError("constraint", f"the record is too large for {kafka}", hint=hint)
    if code in _INVALID:
        hint = "check the topic's name and rules; a compacted topic needs a key"
        return StepError("constraint", f"{kafka} refused the record: {said}", hint=hint)
    if code in _FORBIDDEN:
        hint = "give this user access to the topic and the group in the cluster's ACLs"
        what = f" to '{topic}'" if topic else ""
        return Refusal("connection", f"{kafka} denied access{what}: {said}", hint=hint)
    if code in _BAD_LOGIN and not _CUT_OFF.search(said):
        hint = "check sasl.username, sasl.password and sasl.mechanism"
        return Refusal("connection", f"{kafka} refused the login: {said}", hint=hint)
    if code == KafkaError._SSL and "certificate verify failed" in said:
        hint = "set tls.ca to its authority's file, and call the broker as its certificate does"
        return Refusal("connection", f"the certificate of {kafka} is not trusted", hint=hint)
    if code == KafkaError._SSL:
        hint = "check that this port speaks TLS, and whether it asks for tls.cert and tls.key"
        return StepError("connection", f"TLS with {kafka} failed: {said}", hint=hint)
    if code == KafkaError._RESOLVE:
        hint = "check `brokers`, and the names in the cluster's advertised.listeners"
        return StepError("connection", f"a broker's name is unknown: {said}", hint=hint)
    hint = "check `brokers`, that the cluster is up, and whether this port needs `tls` or `sasl`"
    if code in _TIMEOUTS:
        return StepError("timeout", f"{kafka} did not answer in time", hint=hint)
    if code in _UNREACHABLE or code in _BAD_LOGIN:
        return StepError("connection", f"cannot reach {kafka}: {said}", hint=hint)
    return StepError("connection", f"{kafka} failed: {said}", hint="see the broker's log")
