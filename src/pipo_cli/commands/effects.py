"""`pipo effects`."""

import attrs
import click

from pipo_cli.discovery import find_pipeline
from pipo_cli.effect_list import show_effects
from pipo_cli.invocation import Invocation, common_options
from pipo_cli.plans import plan_or_errors
from pipo_runner.compiler.effects import effects_of, places_by_kind
from pipo_runner.compiler.files import compile_file
from pipo_runner.compiler.grants import grants_of

__all__ = ["effects"]

_UNTRUSTED = "P052"


@click.command()
@click.argument("file", type=click.Path(readable=False))
@common_options
def effects(invocation: Invocation, file: str) -> None:
    """List what a pipeline can reach, and by which step. Runs no code and reads no secret.

    Pipo holds a step to each line marked "enforced". A line marked "declared" is only what the
    file says: a program, a Python module or another package's connector can do more.

    \b
    Examples:
      pipo effects orders.pipo
      pipo effects orders.pipo --json
    """
    file = find_pipeline(file)
    compiled = compile_file(file, home=invocation.home)
    # This list is how a person decides whether to trust a file, so it cannot ask for trust.
    if any(d.severity == "error" and d.code != _UNTRUSTED for d in compiled.diagnostics):
        plan_or_errors(invocation, file, compiled)
    pipeline = compiled.checked.pipeline
    assert pipeline
    found = effects_of(pipeline, grants_of(pipeline, compiled.checked.expressions.__getitem__))
    listed = [attrs.asdict(effect) for effect in found]
    if invocation.as_json:
        invocation.print_json(
            {
                "ok": True,
                "pipeline": pipeline.name,
                "effects": listed,
                "places": places_by_kind(found),
            }
        )
    else:
        show_effects(invocation, listed)
