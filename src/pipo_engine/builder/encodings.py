"""Give the page plain text, and save its text as the file was saved: encoding, BOM, line ends."""

from pipo_lang.editing.saved import decoded, saved_like

__all__ = ["as_saved", "as_shown"]


def as_shown(saved: bytes) -> str:
    """With no BOM and with LF line ends, which is all that a browser's text field keeps."""
    return decoded(_as_unicode(saved))


def as_saved(text: str, old: bytes) -> bytes:
    text = decoded(text)
    return old if text == as_shown(old) else saved_like(_as_unicode(old), text)


def _as_unicode(saved: bytes) -> bytes:
    try:
        decoded(saved)
    except UnicodeDecodeError:  # no pipeline runs from such a file, so a change mends it
        looks_like_utf_16 = b"\0" in saved[:4]
        return saved.decode("latin-1").encode("utf-8-sig" if looks_like_utf_16 else "utf-8")
    return saved
