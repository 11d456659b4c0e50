"""Pipo's manual as resources. A URI is only ever looked up: no path is made from one."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pipo_mcp.resources.shapes import Resource, Shelved

__all__ = ["pages"]


def pages() -> Iterator[Shelved]:
    """Blocks."""
    root = _root()
    docs = root / "docs"
    yield _page(
        "spec.md", root / "README.md", "What Pipo is, and which page of the guide says what"
    )
    yield _page(
        "reference/connectors.md",
        docs / "reference.md",
        "Every key of a .pipo file, and of each connector's `with:`",
    )
    for path in sorted(docs.rglob("*.md")):
        with path.open(encoding="utf-8") as page:
            title = page.readline().strip("# \n")
        yield _page(f"guide/{path.relative_to(docs).as_posix()}", path, f"The guide: {title}")


def _root() -> Path:
    """A wheel carries the manual beside this module. An editable install has the checkout's."""
    here = Path(__file__).resolve().parent
    return here / "pages" if (here / "pages").is_dir() else here.parents[2]


def _page(name: str, path: Path, description: str) -> Shelved:
    resource = Resource(
        uri=f"pipo://docs/{name}", name=name, description=description, mime_type="text/markdown"
    )
    return Shelved(resource, partial(path.read_text, encoding="utf-8"))
