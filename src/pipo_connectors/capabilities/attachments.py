"""Read a file that is to be sent, within a step's grant and a size limit."""

import os
import re
from typing import NamedTuple

import attrs

from pipo_connectors.capabilities.folder import Folder, is_within
from pipo_connectors.failures import StepError
from pipo_lang.wording import clipped

__all__ = ["Attachment", "Attachments"]

# A name goes into a header, where `=?` would begin an encoded word.
_NOT_IN_A_HEADER = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]|=(?=\?)")


class Attachment(NamedTuple):
    name: str
    content: bytes


@attrs.frozen
class Attachments:
    _folder: Folder
    _downloads: Folder | None

    def read(self, path: str, *, room: int) -> Attachment:
        """Blocks. Raises `StepError`."""
        folder, shown = self._folder, clipped(path, 500)
        if self._downloads and is_within(folder.absolute(path), self._downloads.base):
            folder, path = self._downloads, folder.absolute(path)
        with folder.reading(path) as file:
            if file is None:
                hint = "a relative path starts at the pipeline's folder"
                raise StepError("io", f"there is no file {shown} to send", hint=hint)
            size = os.fstat(file.fileno()).st_size
            if size > room:
                raise StepError(
                    "too_large",
                    f"{shown} has {size:,} bytes, and there is room for {room:,}",
                    hint="send a smaller file, or a link to it",
                )
            return Attachment(_NOT_IN_A_HEADER.sub("_", os.path.basename(path)), file.read(size))
