"""What a pipeline makes of one packet if nothing fails, worked out without any of Pipo."""

from collections import defaultdict


def unmarked(data):
    return int(data["n"]), int(data["lane"]), int(data["laps"]), data["trail"]


class Fate:
    def __init__(self, definition, data):
        self._nodes = definition["nodes"]
        self._output = definition["output"]
        self.data = data
        self.inputs = defaultdict(set)  # by (branch, step): the data that may reach it
        self.ends = {}  # by branch: branched, filtered, invalid, delivered or rejected
        if data["n"] % 17 == 16:
            self.ends[""] = "rejected"
        else:
            self._hand_on("input", "", data)

    def written(self, branch):
        (data,) = self.inputs[branch, "output"]
        return data

    def _hand_on(self, source, branch, data):
        steps = {**self._nodes, "output": self._output}
        readers = [name for name, step in steps.items() if source in step["from"]]
        if len(readers) == 1:
            self._enter(readers[0], branch, data)
            return
        self.ends[branch] = "branched"
        for reader in readers:
            self._enter(reader, f"{branch}/{reader}".lstrip("/"), data)

    def _enter(self, name, branch, data):
        self.inputs[branch, name].add(unmarked(data))
        n, node = data["n"], self._nodes.get(name)
        if node is None:
            is_invalid = "validate" in self._output and n % 7 == 2
            self.ends[branch] = "invalid" if is_invalid else "delivered"
        elif "filter" in node and n % int(node["filter"].split()[2]) == 1:
            self.ends[branch] = "filtered"
        elif "route" in node:
            self._hand_on(f"{name}.{'odd' if n % 2 else 'even'}", branch, data)
        elif "loop" in node and data["laps"] <= n % 3:
            self._enter(node["loop"]["back_to"], branch, data)
        elif "transform" in node:
            laps = data["laps"] + ("laps + 1" in str(node))
            self._hand_on(name, branch, data | {"laps": laps, "trail": f"{data['trail']}.{name}"})
        else:
            self._hand_on(name, branch, data)
