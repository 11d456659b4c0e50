"""Where a crawl begins, and which addresses it may go on to."""

from pipo_connectors.crawl.manifest import CrawlSettings, listed
from pipo_connectors.fetching.addresses import address_of, origin_in
from pipo_lang.errors import PipoError
from pipo_lang.expressions.patterns import searcher

__all__ = ["Scope"]

_LONGEST_ADDRESS = 4_096


class Scope:
    def __init__(self, settings: CrawlSettings) -> None:
        """Raises `PipoError` for a template that has rendered to something wrong."""
        self.starts = [_address("start", url) for url in listed(settings.start)]
        # An address has a / after its host, so a prefix cannot match a longer host name.
        within = [_address("within", url) for url in listed(settings.within)]
        self._prefixes = tuple(within or (origin_in(start) + "/" for start in self.starts))
        self._exclusions = [searcher(pattern) for pattern in settings.exclude]

    def __contains__(self, address: str) -> bool:
        return (
            len(address) <= _LONGEST_ADDRESS
            and address.startswith(self._prefixes)
            and not any(search(address.encode()) for search in self._exclusions)
        )


def _address(setting: str, url: str) -> str:
    if address := address_of(url):
        return address
    raise PipoError(
        "config",
        f"with.{setting} is not an http or https URL",
        hint="write it in full, as in https://example.com/",
    )
