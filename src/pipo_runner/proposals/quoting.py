"""Part a dry run's report from its messages, which may quote packets and must expire with them."""

from collections.abc import Callable, Mapping

from pipo_lang.values import Value

__all__ = ["with_messages", "without_messages"]

_CLEARED = "[cleared]"
_REMARKS = ("reasons", "warnings")


def without_messages(report: Value) -> tuple[Value, dict[str, list[str]]]:
    """The report, and the messages by packet id."""
    messages: dict[str, list[str]] = {}

    def take(packet_id: str, message: str) -> str:
        messages.setdefault(packet_id, []).append(message)
        return _CLEARED

    return _reworded(report, take), messages


def with_messages(report: Value, messages: Mapping[str, list[str]]) -> Value:
    left = {packet_id: iter(each) for packet_id, each in messages.items()}
    return _reworded(report, lambda id, cleared: next(left[id], cleared) if id in left else cleared)


def _reworded(report: Value, reword: Callable[[str, str], str]) -> Value:
    def of_packet(packet: Value) -> Value:
        id = packet["packet_id"]
        return packet | {
            key: [each | {"message": reword(id, each["message"])} for each in packet[key]]
            for key in _REMARKS
            if key in packet
        }

    return report and report | {"packets": [*map(of_packet, report["packets"])]}
