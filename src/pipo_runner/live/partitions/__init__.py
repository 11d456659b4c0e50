"""The runner's side of an input whose broker stays the source of truth."""
