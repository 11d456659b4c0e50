"""The secrets that a home's own files refer to. Each is read once, when a step first needs it."""

from pipo_runner.live.granting.context import Services
from pipo_runner.secrets.providers import resolve_secrets, without_secrets
from pipo_runner.secrets.providers.variables import op_credentials

__all__ = ["HomeSecrets"]


class HomeSecrets:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._read: dict[str, str] = {}

    def read(self, name: str, reference: str) -> str:
        """Blocks. From here on, the value is masked."""
        if reference not in self._read:
            setting = self._services.setting
            environ = setting.environ
            if not reference.startswith("env:"):  # a provider may start a program
                hidden = self._services.secret_references
                environ = without_secrets(environ, hidden) | op_credentials(environ)
            secrets = resolve_secrets({name: reference}, environ, folder=setting.home.path)
            self._services.masker.learn(secrets.items())
            self._read[reference] = secrets[name]
        return self._read[reference]
