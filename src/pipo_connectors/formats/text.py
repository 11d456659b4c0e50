"""The one place where bytes become text.

A byte-order mark decides first, then the encoding that was named. With neither, the bytes are
UTF-8 if they are valid as such, and otherwise Windows-1252. `decode_text` replaces no byte.

The order is fixed because statistical detectors misread short input: a lone "£3" is enough.
"""

import codecs
from collections.abc import Callable, Iterable, Iterator

from pipo_connectors.formats.errors import FormatError, excerpt

__all__ = ["decode_chunks", "decode_text", "fitting_encoding"]

_NO_TEXT = (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_USUAL = ("utf-8", "windows-1252")
_CUT_SHORT = ("unexpected end of data", "truncated data", "incomplete multibyte sequence")
_HINT = "save it as UTF-8, or name its encoding in the input's with.encoding"


def decode_text(raw: bytes, *, encoding: str | None = None) -> str:
    """Decode `raw` without its byte-order mark. `encoding` is a name that browsers know."""
    return _decode_named(raw, encoding) if encoding else _decode_unnamed(raw)


def fitting_encoding(
    read: Callable[[], Iterable[bytes]], named: str | None
) -> tuple[str | None, int]:
    """For text too long to hold: the name to decode it by, or None if no choice is valid.

    Also gives the number of bytes at the end that are only the beginning of a character.
    """
    choices = (named,) if named else _USUAL
    for encoding in choices:
        is_ascii = True
        try:
            for text in decode_chunks(read(), encoding, errors="strict"):
                is_ascii = is_ascii and text.isascii()
        except UnicodeDecodeError as error:
            # After nothing but ASCII, a last byte such as E9 is more likely the é of Windows-1252.
            if error.reason in _CUT_SHORT and (encoding == choices[-1] or not is_ascii):
                return encoding, len(error.object) - error.start
        else:
            return encoding, 0
    return None, 0


def decode_chunks(
    chunks: Iterable[bytes], encoding: str, *, errors: str = "replace"
) -> Iterator[str]:
    import webencodings  # type: ignore[import-untyped]

    texts: Iterator[str] = webencodings.iter_decode(chunks, encoding, errors)[0]
    return texts


def _decode_named(raw: bytes, encoding: str) -> str:
    # A sender picks this name, and Python's own registry also holds zlib, punycode and utf-7.
    import webencodings

    try:
        text: str = webencodings.decode(raw, encoding, errors="strict")[0]
    except LookupError:
        raise FormatError(
            f"{excerpt(encoding)} is not a known text encoding",
            hint="use a name such as utf-8, utf-16le, windows-1252, iso-8859-2 or shift_jis, "
            "as the charset or in the input's with.encoding",
        ) from None
    except UnicodeDecodeError as error:
        before = error.object[: error.start]
        line = 1 + max(before.count(b"\n"), before.count(b"\r"))
        raise FormatError(f"line {line} is not valid {excerpt(encoding)}", hint=_HINT) from None
    return text


def _decode_unnamed(raw: bytes) -> str:
    from bs4.dammit import UnicodeDammit

    if raw in _NO_TEXT:  # the library takes an empty result for a failure, and logs it
        return ""
    # Latin-1 takes any bytes. It ends the search before the library asks whichever detector
    # happens to be installed, which would make the result differ between machines.
    decoded = UnicodeDammit(raw, user_encodings=[*_USUAL, "latin-1"])
    marked = decoded.detector.sniffed_encoding
    if decoded.original_encoding not in ((marked,) if marked else _USUAL):
        raise FormatError(
            f"the text has the byte-order mark of {marked}, but is damaged or cut short"
            if marked
            else "the text is neither UTF-8 nor Windows-1252",
            hint=_HINT,
        )
    assert decoded.unicode_markup is not None
    return decoded.unicode_markup
