"""A runner that an engine starts: what it is told, how it is forked, and what it remembers."""
