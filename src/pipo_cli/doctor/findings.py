"""What a check says."""

from typing import Literal, NamedTuple

from pipo_lang.errors import PipoError

__all__ = ["Finding", "Level", "fine", "from_error", "problem", "warning"]

Level = Literal["ok", "warning", "problem"]


class Finding(NamedTuple):
    level: Level
    code: str  # for programs
    message: str
    fix: str | None = None
    pipeline: str | None = None


def fine(message: str) -> Finding:
    return Finding("ok", "ok", message)


def warning(code: str, message: str, *, fix: str) -> Finding:
    return Finding("warning", code, message, fix)


def problem(code: str, message: str, *, fix: str) -> Finding:
    return Finding("problem", code, message, fix)


def from_error(code: str, error: PipoError) -> Finding:
    return problem(code, error.message, fix=error.hint)
