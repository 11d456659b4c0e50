"""The child's side of `child.py`: one JSON answer on standard output."""

import sys

import attrs

from pipo_lang.errors import PipoError
from pipo_lang.values import Value, write_json
from pipo_runner.compiler.files import compile_file
from pipo_runner.config.loading import load_bots, written_config
from pipo_runner.home import Home


def _answer(path: str, home: Home, flags: list[str]) -> Value:
    source = sys.stdin.buffer.read() if "--stdin" in flags else None
    try:
        answer = _home_files(home) if "--with-home" in flags else {}
        compiled = compile_file(path, home=home, source=source, to_run=True)
    except PipoError as error:
        return {"error": {"code": error.code, "message": error.message, "hint": error.hint}}
    return answer | {
        "diagnostics": [attrs.asdict(each) for each in compiled.diagnostics],
        "plan": compiled.plan and compiled.plan.to_json(),
    }


def _home_files(home: Home) -> dict[str, Value]:
    return {"config": written_config(home), "bots": attrs.asdict(load_bots(home))}


sys.stdout.buffer.write(write_json(_answer(sys.argv[1], Home(sys.argv[2]), sys.argv[3:])).encode())
