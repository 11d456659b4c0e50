"""Whether a runner stays quick and small when its journal is large."""
