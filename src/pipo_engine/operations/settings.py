"""The operations behind the settings that can change while the engine runs."""

from typing import Annotated, Literal, TypedDict

import attrs

from pipo_lang.model.fields import Limits
from pipo_runner.operations.arguments import Nothing
from pipo_runner.operations.table import Operation

Source = Literal["settings", "flag", "config", "default"]
Folder = Annotated[str, Limits(pattern="^(~|~?/[^\\x00-\\x1f]*)$", maxLength=4096)]


@attrs.frozen(kw_only=True)
class SetWorkspace:
    path: Annotated[Folder, "A folder's path that begins with / or ~/."]
    create: Annotated[bool, "Whether to make the folder if it is missing."] = False


@attrs.frozen(kw_only=True)
class SetAutoApprove:
    auto_approve: Annotated[bool, "Whether what an agent writes starts without approval."]


@attrs.frozen(kw_only=True)
class ListFolders:
    path: Annotated[Folder, "A folder's path that begins with / or ~/."] = "~"


class Workspace(TypedDict):
    workspace: str
    workspace_from: Source


class AutoApprove(TypedDict):
    auto_approve: bool


class Settings(Workspace, AutoApprove):
    home: str


class Folders(TypedDict):
    path: str
    parent: str | None
    folders: list[str]  # names: the first 500
    more: bool


OPERATIONS = (
    Operation("settings", "Give the settings in force.", Nothing, Settings, "read"),
    Operation("set_workspace", "Choose where new pipelines go.", SetWorkspace, Workspace, "edit"),
    Operation(
        "set_auto_approve", "Say whether agents need approval.", SetAutoApprove, AutoApprove, "edit"
    ),
    Operation("folders", "List the folders in a folder.", ListFolders, Folders, "read"),
)
