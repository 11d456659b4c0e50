"""Go through each interface at two sizes, and rank its calls by their distance from a bare one."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from statistics import median

import click

from benchmarks.harness.failures import Unavailable, WrongResult
from benchmarks.harness.markdown import figure, table
from benchmarks.harness.options import Options
from benchmarks.harness.report import Findings
from benchmarks.harness.rounds import interleaved
from benchmarks.interfaces.calls import Caller
from benchmarks.interfaces.commands import run_commands
from benchmarks.interfaces.home import Home, Size, open_home
from benchmarks.interfaces.routes import ask_routes
from benchmarks.interfaces.tools import call_tools
from pipo_cli.main import pipo
from pipo_mcp.tools.table import TOOLS

__all__ = ["run_interfaces", "time_tour"]

Tour = Callable[[Home, Caller], None]

_TOURS = {"Commands": run_commands, "Routes": ask_routes, "Tools": call_tools}
_HELP, _EMPTY = "`pipo --help`", "`GET /healthz`"
_IN_OTHER_SUITES = {f"`pipo {name}`" for name in ("check", "test", "run", "lsp")}
_SLOWEST, _GROWTH = 5, 3
_EMPTY_CALLS = 21  # one alone is mostly noise

NOTES = """\
- The usual home has {0.pipelines} running pipelines. The one that is worked on has
  {0.packets:,} packets, a tenth of them dead, and {0.nodes} nodes. The large home has ten times
  as many of each.
- A table has the {slowest} slowest calls, and all that take over {growth} times as long in the
  large home. The last column is for the large home. The progress lines have every call.
- Figures are medians of {rounds} round(s). Every answer is checked."""


def run_interfaces(options: Options) -> Findings:
    usual = Size(max(3, options.size // 100_000), max(200, options.size // 200), nodes=5)
    try:
        with open_home(options.data) as home:
            small, failures = _measure(home, usual, options.rounds)
            large, more = _measure(home, Size(*(10 * each for each in usual)), options.rounds)
            offered = _offered(home)
    except (Unavailable, WrongResult) as error:
        return Findings(
            figures="## Interfaces", targets=[], skipped=[], failures=[f"The home: {error}"]
        )
    tables = [
        _ranking(kind, small[kind], large[kind]) for kind in _TOURS if small[kind] and large[kind]
    ]
    notes = NOTES.format(usual, slowest=_SLOWEST, growth=_GROWTH, rounds=options.rounds)
    timed = _IN_OTHER_SUITES | {
        title.partition(",")[0] for each in large.values() for title in each
    }
    left = {kind: [name for name in names if name not in timed] for kind, names in offered.items()}
    return Findings(
        figures="\n\n".join(["## Interfaces", *tables, notes]),
        targets=[],
        skipped=[
            f"{kind} that no suite times: {', '.join(names)}"
            for kind, names in left.items()
            if names
        ],
        failures=failures + more,
    )


def time_tour(home: Home, tour: Tour) -> dict[str, float]:
    """The milliseconds of each call."""
    with home.caller() as call:
        empty = []
        for _ in range(_EMPTY_CALLS):
            call.route("GET /healthz", gives={"status": "ok"})
            empty.append(call.ms[_EMPTY])
        tour(home, call)
    return call.ms | {_EMPTY: median(empty)}


def _measure(home: Home, size: Size, rounds: int) -> tuple[dict[str, dict[str, float]], list[str]]:
    home.grow(size)
    medians, failures = {}, []
    for kind, tour in _TOURS.items():
        trial = {f"{kind}, with {size.pipelines} pipelines": partial(time_tour, home, tour)}
        by_title, failed = interleaved(trial, rounds=rounds)
        medians[kind] = {title: median(each) for title, each in by_title.items()}
        failures += failed
    return medians, failures


def _ranking(kind: str, small: Mapping[str, float], large: Mapping[str, float]) -> str:
    bare = _HELP if _HELP in large else _EMPTY
    ranked = sorted(large.keys() - {_HELP, _EMPTY}, key=large.get, reverse=True)
    shown = [it for n, it in enumerate(ranked) if n < _SLOWEST or large[it] > _GROWTH * small[it]]
    rows = [(title, small[title], large[title]) for title in shown]
    middle = (median(each[title] for title in ranked) for each in (small, large))
    rows += [
        (f"The median of all {len(ranked)}", *middle),
        (f"Bare: {bare}", small[bare], large[bare]),
    ]
    return table(
        [kind, "Usual ms", "Large ms", "Growth", "Over bare"],
        (
            [title, figure(usual), figure(ms), f"{ms / usual:.1f}x", f"{figure(ms / large[bare])}x"]
            for title, usual, ms in rows
        ),
    )


def _offered(home: Home) -> dict[str, list[str]]:
    """By the product's own lists."""
    with home.caller() as call:
        paths = call.route("GET /api/openapi.json", gives={})["paths"]
    routes = (f"`{method.upper()} {path}`" for path in paths for method in paths[path])
    return {
        "Commands": [f"`{name}`" for name in _commands(pipo, "pipo")],
        "Routes": [route.replace("{", "<").replace("}", ">") for route in routes],
        "Tools": [f"`{name}`" for name in TOOLS],
    }


def _commands(command: click.Command, name: str) -> Iterator[str]:
    if not isinstance(command, click.Group):
        yield name
        return
    context = click.Context(command)
    for word in command.list_commands(context):
        yield from _commands(command.get_command(context, word), f"{name} {word}")
