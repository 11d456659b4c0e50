"""Expire what has settled, and give the space back."""

from pipo_runner.journal.retention.removing import purge_statements
from pipo_runner.journal.retention.sweeper import Sweeper

__all__ = ["Sweeper", "purge_statements"]
