"""This machine's load and usage. Sizes are bytes, and percentages have one decimal."""

from collections.abc import Callable, Sequence

import psutil

from pipo_lang.values import Value, clean

__all__ = ["Machine"]


class Machine:
    def __init__(self) -> None:
        self._metrics: dict[str, Callable[[], Value]] = {
            "cpu": self._cpu,
            "memory": _memory,
            "disk": _disk,
            "battery": _battery,
            "network": _network,
        }
        self._busy = self._idle = 0.0
        self.read(["cpu"])

    def read(self, metrics: Sequence[str]) -> dict[str, Value]:
        """Blocks. With no names, it reads them all. One that cannot be read is None."""
        found: dict[str, Value] = {}
        for name in metrics or self._metrics:
            try:
                found[name] = clean(self._metrics[name]())
            except (OSError, psutil.Error, AttributeError, NotImplementedError):
                found[name] = None
        return found

    def _cpu(self) -> Value:
        # psutil.cpu_percent keeps its last reading by thread, and any thread may take a sample.
        times = psutil.cpu_times()._asdict()
        idle = times.pop("idle") + times.pop("iowait", 0)
        busy = sum(time for name, time in times.items() if not name.startswith("guest"))
        worked, rested = max(busy - self._busy, 0), max(idle - self._idle, 0)
        self._busy, self._idle = busy, idle
        return {
            "percent": _percent(worked, worked + rested),
            "cores": psutil.cpu_count(),
            "load": [round(load, 2) for load in psutil.getloadavg()],
        }


def _memory() -> Value:
    memory = psutil.virtual_memory()
    return _usage(memory.total, free=memory.available, used=memory.total - memory.available)


def _disk() -> Value:
    disk = psutil.disk_usage("/")
    return {"path": "/", **_usage(disk.total, free=disk.free, used=disk.used)}


def _battery() -> Value:
    if not (battery := psutil.sensors_battery()):
        return None
    plugged = "full" if battery.percent >= 100 else "charging"
    status = {True: plugged, False: "discharging", None: "unknown"}[battery.power_plugged]
    return {"percent": round(battery.percent, 1), "status": status}


def _network() -> Value:
    cards = psutil.net_io_counters(pernic=True)
    outer = [card for name, card in cards.items() if name not in ("lo", "lo0")]
    return {
        "rx_bytes": sum(card.bytes_recv for card in outer),
        "tx_bytes": sum(card.bytes_sent for card in outer),
    }


def _usage(total: int, *, free: int, used: int) -> dict[str, Value]:
    # As `df` has it: the blocks that a disk reserves are neither free nor used.
    return {"total": total, "free": free, "used": used, "percent": _percent(used, used + free)}


def _percent(part: float, whole: float) -> float:
    return round(100 * part / whole, 1) if whole else 0
