"""The child's side of `child.py`: a question on standard input, and findings on standard output."""

import sys

import attrs

from pipo_lang.values import read_stored_json, write_json
from pipo_runner.collecting import collect_seldom
from pipo_runner.home import Home


def main() -> None:
    collect_seldom()
    from pipo_runner.proposals.examining import examine
    from pipo_runner.proposals.findings import Question

    findings = examine(Question(**read_stored_json(sys.stdin.buffer.read())), Home(sys.argv[1]))
    sys.stdout.buffer.write(write_json(attrs.asdict(findings)).encode())


main()
