"""`pipo trust`."""

import os

import click

from pipo_cli.invocation import Invocation, common_options
from pipo_cli.reporting import shown_path
from pipo_cli.scaffolding.git_urls import is_git_url
from pipo_cli.scaffolding.library import all_templates, find_template
from pipo_cli.scaffolding.template import DESCRIPTION, hash_of
from pipo_lang.errors import PipoError
from pipo_runner.trust import MARKER, scaffold_around, store_of, trust_scaffold, trust_template

__all__ = ["trust"]


@click.command()
@click.argument("target", metavar="TEMPLATE|PROJECT", type=click.Path(readable=False))
@common_options
def trust(invocation: Invocation, target: str) -> None:
    """Let the code from someone else's template run. Read it first.

    A template is trusted with its present content, for every pipeline made from it. For a folder
    that `pipo new` made, or a file in it, the code is also accepted as it is now.

    \b
    Examples:
      pipo trust team-webhook
      pipo trust ./orders
    """
    home = invocation.home
    if is_git_url(target):
        message = "a URL cannot be trusted, since what it gives can change"
        hint = "run `pipo new` with it, read the folder that it makes, and trust that"
        raise PipoError("bad_request", message, hint=hint)
    is_project = os.path.exists(target) and not os.path.exists(os.path.join(target, DESCRIPTION))
    if is_project and (folder := scaffold_around(target)):
        origin = trust_scaffold(folder, home=home)
        kind, name, digest = "project", origin.template, origin.template_hash
        modules, subject = list(origin.modules), f"{shown_path(str(folder))} and its template"
    elif is_project and target not in all_templates(home):
        message = f"{target} is no template, and has no {MARKER}"
        raise PipoError("not_found", message, hint="your own files need no `pipo trust`")
    else:
        template = find_template(target, home)
        kind, name, digest = "template", template.name, hash_of(template.files())
        modules, subject = [], "the template"
        trust_template(name, digest, home=home)

    if invocation.as_json:
        trusted = {"kind": kind, "template": name, "hash": digest, "modules": modules}
        invocation.print_json({"ok": True, **trusted, "store": str(store_of(home))})
        return
    invocation.announce("ok", f"trusted {subject} {name} ({digest[:12]})")
    for module in modules:
        invocation.say(f"  {module}")
