"""What happened in one run, and the two ways in which the harness breaks into the runner.

Neither is an `Exception`, which the runner would take for a connector's failure.
"""

from trio.testing import MockClock


class Crashed(BaseException):
    pass


class Violation(BaseException):
    pass


def require(holds, invariant, *evidence):
    if not holds:
        raise Violation(f"{invariant}: {' '.join(map(str, evidence))}")


class History:
    def __init__(self):
        self.clock = MockClock(autojump_threshold=0)
        self.lines = []
        self.features = set()
        self.points = 0  # at which it could have crashed
        self.crashes = 0

    @property
    def now(self):
        return round(self.clock.current_time() * 1000)

    def note(self, *what):
        self.lines.append((self.now, *what))

    def __str__(self):
        return "\n".join(" ".join(map(str, line)) for line in self.lines)
