"""VS Code in Chromium, with the extension installed. It runs on loopback and calls nowhere."""

import json
import os
import re
import secrets
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import expect

from tests.support.extension import CODE_SERVER
from tests.support.process import wait_for

SETTINGS = {
    "telemetry.telemetryLevel": "off",
    "extensions.autoCheckUpdates": False,
    "extensions.autoUpdate": False,
    "chat.disableAIFeatures": True,
    "workbench.enableExperiments": False,
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "security.workspace.trust.startupPrompt": "never",
    "[pipo]": {"editor.autoIndent": "none", "editor.quickSuggestions": {"other": False}},
    "files.autoSave": "off",
    "remote.autoForwardPorts": False,
    "git.enabled": False,
    "json.schemaDownload.enable": False,
}
FLAGS = ["--disable-telemetry", "--disable-update-check", "--disable-proxy"]


class Editor:
    def __init__(self, page, settings_file):
        self.page, self._settings_file = page, settings_file
        self.preview = page.frame_locator("iframe.webview").frame_locator("#active-frame")

    def configure(self, settings):
        """The server's settings: it notices a change to those, and not to the user's."""
        self._settings_file.write_text(json.dumps(settings))

    def run(self, command):
        self.page.keyboard.press("F1")
        self.page.locator(".quick-input-box input").fill(f">{command}")
        self.page.locator(".quick-input-list .monaco-list-row", has_text=command).first.click()

    def add_line(self, text):
        self.page.locator(".editor-instance .monaco-editor").first.click()
        self.page.keyboard.press("Control+End")
        self.page.keyboard.insert_text(f"\n{text}")
        self.page.keyboard.press("Home")


@contextmanager
def editor_on(browser, file, vsix, settings):
    # The path of its socket must be short.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        home, password = Path(name), secrets.token_hex()
        for owner in ("User", "Machine"):
            settings_file = home / "data" / owner / "settings.json"
            settings_file.parent.mkdir(parents=True)
            settings_file.write_text(json.dumps(SETTINGS))
        with _serving(home, vsix, password) as url, browser.new_context() as context:
            editor = Editor(context.new_page(), settings_file)
            editor.configure(settings)
            context.request.post(f"{url}login", form={"password": password})
            payload = json.dumps([["openFile", f"vscode-remote://remote{file}"]])
            editor.page.goto(f"{url}?folder={file.parent}&payload={payload}")
            expect(editor.page.locator(".view-line").first).to_be_visible(timeout=60_000)
            yield editor


@contextmanager
def _serving(home, vsix, password):
    env = {
        "HOME": str(home),
        "PIPO_HOME": str(home / "pipo"),
        "PATH": f"{CODE_SERVER / 'bin'}:/usr/bin:/bin",
        "PASSWORD": password,
        "EXTENSIONS_GALLERY": "{}",
    }
    command = [CODE_SERVER / "bin/code-server", *FLAGS, "--user-data-dir", home / "data"]
    command += ["--extensions-dir", home / "extensions"]
    subprocess.run([*command, "--install-extension", vsix], env=env, check=True, timeout=60)
    log = home / "log"
    with log.open("wb") as output:
        serve = [*command, "--bind-addr", "127.0.0.1:0"]
        process = subprocess.Popen(serve, env=env, stdout=output, stderr=output, process_group=0)
    try:
        yield wait_for(lambda: re.search(r"listening on (http://\S+)", log.read_text()))[1]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait(60)
