"""A human's say over the pipelines that agents write."""
