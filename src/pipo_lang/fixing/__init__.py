"""One-click fixes for diagnostics. A fix is a changed text and new files; nothing is written."""

from pipo_lang.fixing.fixes import Fix, fixes_for

__all__ = ["Fix", "fixes_for"]
