"""The SDK's workspace, which all of Pipo's tests share with the contract suites."""

from pipo_sdk.testing.workspace import TO_SQLITE, Workspace, http, to_file, to_sqlite, until

__all__ = ["TO_SQLITE", "Workspace", "http", "to_file", "to_sqlite", "until"]
