"""The VS Code extension's folder, and the npm packages and the editor that test it."""

from pathlib import Path

from tests.support.process import require, require_program

ROOT = Path(__file__).parents[2]
EXTENSION = ROOT / "editors/vscode"
PACKAGES = EXTENSION / "node_modules"
CODE_SERVER = ROOT / ".code-server"


def require_extension_tools():
    require_program("node", "apt install nodejs npm")
    require((PACKAGES / ".installed").exists(), "the extension's tooling", "make vscode-tools")
