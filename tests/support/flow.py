"""Drive the pure flow by hand."""

from pipo_runner.flow.advance import advance
from pipo_runner.flow.graph import Graph
from pipo_runner.flow.moves import ARRIVED
from pipo_runner.flow.units import Unit


def graph_of(workspace, **keys):
    plan = workspace.define(**keys).plan()
    return Graph(plan, version=1, env={}, secrets={}, mask=lambda text: text)


def arrive(graph, data, *, number=1, now=1000, input="input"):
    unit = Unit(number, f"P{number}", 1, input, "http", "127.0.0.1", now, data, number)
    return advance(graph, unit, ARRIVED, now)


def types(move):
    return [event[0] for event in move.events]
