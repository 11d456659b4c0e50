"""Draw a pipeline, and variants of it that can be applied while it runs.

Every variant has the same graph. It leaves its own `mark` in the data and in each URL, which
shows what version a packet really ran on.
"""

import json

ORIGIN = "http://destination.test"
FIELDS = ("n", "lane", "laps", "trail", "mark")
SLOTS = 3  # the explicit keys, which collide

_FOR_GOOD = ("dead_letter", "block", "agent")  # a fault that never heals must not pause or halt
_KEEPING = (*_FOR_GOOD, "dead_letter", "pause", "halt")
_IN_NODE = (*_KEEPING, "drop")
_OUTPUTS = ("sqlite", "upsert", "insert", "jsonl", "csv", "http", "http")
_SINKS = {
    "file": {"path": "letters.jsonl"},
    "sqlite": {"path": "letters.db", "table": "rows", "create": True},
    "http": {"url": f"{ORIGIN}/MARK/dead_letter", "timeout": "1s"},
}


class Pipeline:
    def __init__(self, chance, *, size):
        self._chance = chance
        self.features = set()
        self.nodes = {}
        self.output = chance.choice(_OUTPUTS)
        self.features.add(f"output {self.output}")
        tails = self._chain(["input"], chance.randint(0, size), depth=0)
        self.definition = {
            "pipo": 1,
            "name": "test",
            "secrets": {"token": "env:TOKEN"},
            "input": {"via": "push", "validate": ["data.n % 17 != 16"]},
            "nodes": self.nodes,
            "output": {"from": tails, **self._output()},
            "delivered": self._delivered(),
            "concurrency": chance.choice([1, 2, 4]),
            "buffer": {"max": chance.choice([6, 1000, 1000, 1000])},
            "lifetime": {"drain_timeout": "3s"},
            "agent": {"control": True},
        }
        self._add_options()
        self.sources = self._variants()

    def _has(self, feature, share):
        if has := self._chance.random() < share:
            self.features.add(feature)
        return has

    def _chain(self, sources, length, *, depth):
        for _ in range(length):
            blocks = [self._map, self._call, self._call, self._filter]
            if len(self.nodes) < 6:
                blocks += [self._route, self._fan_out, self._fan_out]
            if "loop" not in self.features:
                blocks.append(self._loop)
            sources = self._chance.choice(blocks)(sources, depth)
        return sources

    def _add(self, sources, **node):
        name = f"s{len(self.nodes)}"
        self.nodes[name] = {"from": sources, **node}
        return [name]

    def _map(self, sources, depth, **changes):
        data = {field: f"${{data.{field}}}" for field in FIELDS}
        data |= {"trail": f"${{data.trail}}.s{len(self.nodes)}", "mark": "MARK", **changes}
        return self._add(sources, transform="map", **{"with": {"data": data}}, **self._rate(0.1))

    def _call(self, sources, depth, kind=None, **keys):
        kind = kind or self._chance.choice(["tap", "transform"])
        self.features.add(f"http {kind}")
        keys["with"] = {"url": f"{ORIGIN}/MARK/s{len(self.nodes)}", "timeout": "1s"}
        keys["on_error"] = self._policy((*_IN_NODE, "continue") if kind == "tap" else _IN_NODE)
        return self._add(sources, **{kind: "http"}, **keys, **self._rate(0.2))

    def _filter(self, sources, depth):
        self.features.add("filter")
        return self._add(sources, filter=f"data.n % {self._chance.randint(3, 6)} != 1")

    def _route(self, sources, depth):
        self.features.add("route")
        (name,) = self._add(sources, route={"even": "data.n % 2 == 0", "odd": "else"})
        return [
            tail
            for branch in ("even", "odd")
            for tail in self._chain([f"{name}.{branch}"], self._chance.randint(0, 1), depth=depth)
        ]

    def _fan_out(self, sources, depth):
        lengths = (1 + (depth == 0 and self._chance.random() < 0.3), self._chance.randint(0, 1))
        return [tail for each in lengths for tail in self._chain(sources, each, depth=depth + 1)]

    def _loop(self, sources, depth):
        """The test has a node of its own, so a packet that meets `max` still ends the same."""
        self.features.add("loop")
        counting = self._map(sources, depth, laps="${data.laps + 1}")
        loop = {
            "back_to": counting[0],
            "until": "data.laps > data.n % 3",
            "max": self._chance.choice([1, 2]),
            "then": self._chance.choice(_IN_NODE),
        }
        return self._call(counting, depth, "tap", loop=loop)

    def _rate(self, share):
        return {"rate": f"{self._chance.choice([2, 5, 20])}/s"} if self._has("rate", share) else {}

    def _policy(self, actions):
        chance = self._chance
        policy = {"then": chance.choice(actions), "retry": chance.choice([0, 0, 1, 3])}
        policy["delay"] = chance.choice(["1ms", "30ms", "400ms"])
        if self._has("rules", 0.3):
            policy["rules"] = [
                {"when": "error.status == 429", "retry": "forever", "max_delay": "1s"},
                {"when": 'error.type == "timeout"', "retry": 2, "jitter": True},
                {"when": "error.status == 404", "then": chance.choice(actions)},
            ]
        return policy

    def _output(self):
        kind = self.output
        if kind == "http":
            to, settings = "http", {"url": f"{ORIGIN}/MARK/output", "timeout": "1s"}
        elif kind in ("jsonl", "csv"):
            to, settings = "file", {"path": "out.txt", "format": kind}
        else:
            to, settings = "sqlite", {"path": "out.db", "table": "rows", "create": True}
        if kind in ("upsert", "insert"):
            columns = {field: f"${{data.{field}}}" for field in FIELDS}
            columns |= {"slot": f"${{data.n % {SLOTS}}}", "branch": "${meta.branch}"}
            settings |= {"mode": kind, "key": "slot", "columns": columns}
        output = {"to": to, "with": settings, **self._rate(0.2)}
        output["on_error"] = self._policy(_FOR_GOOD if kind == "insert" else _KEEPING)
        if kind != "http" and self._has("batch", 0.45):
            output["batch"] = {"size": self._chance.choice([2, 3, 10]), "within": "200ms"}
        if self._has("output rules", 0.3):
            output["validate"] = ["data.n % 7 != 2"]
            output["on_invalid"] = {"then": self._chance.choice(_FOR_GOOD)}
        return output

    def _delivered(self):
        failing = {"within": "1s", "on_fail": {"then": self._chance.choice(_KEEPING)}}
        if self._has("external", 0.25):
            return {"check": "external", **failing}
        if not self._has("check", 0.5):
            return {}
        if self.output == "http":
            url = f"{ORIGIN}/MARK/check?key=${{meta.key}}"
            return {"check": "follow_up", "with": {"url": url}, **failing}
        if self.output in ("jsonl", "csv"):
            return {"check": "line_contains", "with": {"value": "${data.trail}"}, **failing}
        return {"check": "record_exists", "with": {"where": {"n": "${data.n}"}}, **failing}

    def _add_options(self):
        definition, chance = self.definition, self._chance
        if self._has("order_by", 0.45):
            definition["order_by"] = "data.lane"
        elif definition["concurrency"] == 1:
            self.features.add("concurrency 1")
        if self._has("sink", 0.5):
            to = chance.choice(list(_SINKS))
            definition["dead_letter"] = {"to": to, "with": _SINKS[to]}
        if self._has("stall", 0.25):
            after = chance.choice(["300ms", "1500ms"])
            then = chance.choice(["notify", "pause", "agent"])
            definition["delivered"]["stall"] = {"after": after, "then": then}
            definition["agent"]["on_stall"] = chance.choice(["handle", "handle", "notify"])

    def _variants(self):
        """By mark. The second may batch differently, and the third needs a restart."""
        output = dict(self.definition["output"])
        if self.output != "http" and self._chance.random() < 0.4 and not output.pop("batch", None):
            output["batch"] = {"size": 4, "within": "100ms"}
        changes = {"a": {}, "b": {"output": output}, "c": {"lifetime": {"drain_timeout": "2s"}}}
        return {
            mark: json.dumps(self.definition | change).replace("MARK", mark)
            for mark, change in changes.items()
        }
