"""Change the text of a `.pipo` file and keep what its author wrote: comments, quotes, line ends.

Each function takes the file as it is saved, text or bytes, and gives the same kind back. It
raises `PipoError` rather than give a result that means something other than what was asked.
"""

from pipo_lang.editing.formatting import format_source
from pipo_lang.editing.nodes import add_node
from pipo_lang.editing.renaming import mentions, rename_step
from pipo_lang.editing.rewriting import rewrite
from pipo_lang.editing.splicing import set_value

__all__ = ["add_node", "format_source", "mentions", "rename_step", "rewrite", "set_value"]
