"""The child's side of `compile_in_child`: one JSON answer on standard output."""

import sys

import attrs

from pipo_lang.errors import PipoError
from pipo_lang.values import Value, write_json
from pipo_runner.compiler.files import compile_file
from pipo_runner.home import Home


def _answer(path: str, home: Home, source: bytes | None) -> Value:
    try:
        compiled = compile_file(path, home=home, source=source, to_run=True)
    except PipoError as error:
        return {"error": {"code": error.code, "message": error.message, "hint": error.hint}}
    return {
        "diagnostics": [attrs.asdict(each) for each in compiled.diagnostics],
        "plan": compiled.plan and compiled.plan.to_json(),
    }


_source = sys.stdin.buffer.read() if sys.argv[3:] == ["--stdin"] else None
sys.stdout.buffer.write(write_json(_answer(sys.argv[1], Home(sys.argv[2]), _source)).encode())
