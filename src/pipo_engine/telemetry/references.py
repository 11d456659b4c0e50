"""Read the secrets that the telemetry settings refer to."""

from collections.abc import Mapping
from functools import partial

from pipo_engine.engine import Engine
from pipo_runner.secrets.providers import resolve_secrets

__all__ = ["read_secrets"]


async def read_secrets(engine: Engine, references: Mapping[str, str]) -> dict[str, str]:
    """By name. From here on, the engine masks them. Raises `PipoError`."""
    read = partial(
        resolve_secrets,
        references,
        engine.environ,
        folder=engine.home.path,
        others=engine.config.secret_references,
    )
    secrets = await engine.threads.run(read, abandon=True)
    engine.masker.learn(secrets.items())
    return {name: value.strip() for name, value in secrets.items()}
