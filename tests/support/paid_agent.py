"""An agent program for a `site`, whose every answer costs $1.25."""

import json

_CLAUDE = """#!/bin/sh
[ "$1" = -p ] || exec echo '{"loggedIn": true}'
echo '{"type": "result", "structured_output": {"name": 3}, "total_cost_usd": 1.25}'
"""


def with_paid_agent(site):
    """Add it to config.yaml. Gives a node that calls it."""
    (site.home / "claude").write_text(_CLAUDE)
    (site.home / "claude").chmod(0o755)
    (site.folder / "answer.json").write_text('{"type": "object"}')
    config = site.home / "config.yaml"
    agents = {"agents": {"claude_code": {"command": "./claude"}}}
    config.write_text(json.dumps(json.loads(config.read_text()) | agents))
    return {"agent": "claude_code", "with": {"prompt": "Label it", "schema": "answer.json"}}
