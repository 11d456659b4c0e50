"""`pipo ui`."""

import os

import click

from pipo_cli.browser import open_in_browser
from pipo_cli.invocation import Invocation
from pipo_cli.operating.target import engine_options
from pipo_lang.errors import PipoError

__all__ = ["ui"]


@click.command()
@click.option("--no-open", is_flag=True, help="Only print the address.")
@click.option(
    "--workspace",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    metavar="DIR",
    help="The folder of pipelines, for an engine that this starts.",
)
@engine_options
def ui(invocation: Invocation, no_open: bool, workspace: str | None) -> None:
    """Open the dashboard in a browser, and print its address.

    It starts the engine if none runs. The first visit creates the owner's login.

    \b
    Examples:
      pipo ui
      pipo ui --no-open
    """
    ready = invocation.engine.ready({"workspace": workspace})
    presence, about = ready.found
    if not presence.local_url:
        hint = "set engine.listen in config.yaml, then run `pipo engine restart`"
        raise PipoError("unavailable", "the engine runs without a gateway", hint=hint)
    code = invocation.engine.read("owner_setup")["setup_code"]
    url = f"{presence.local_url}/ui" + (f"/#/setup/{code}" if code else "")
    if about["code_changed"]:
        _warn(invocation, "the engine is not the installed version; `pipo engine restart` runs it")
    if workspace and workspace != os.path.realpath(about["workspace"]):
        _warn(invocation, f"the engine is running already, with the workspace {about['workspace']}")
    if invocation.as_json:
        fields = {"url": url, "started": ready.is_new, "pid": presence.pid}
        fields |= {"workspace": about["workspace"], "engine_outdated": about["code_changed"]}
        invocation.print_json({"ok": True, **fields, "owner_setup": bool(code)})
    else:
        if invocation.is_decorated(err=True):
            invocation.announce("ok", f"Pipo is up, in {about['workspace']}", err=True)
        invocation.say(url)
    if not no_open:
        open_in_browser(url)


def _warn(invocation: Invocation, text: str) -> None:
    invocation.announce("warning", f"warning: {text}", err=True)
