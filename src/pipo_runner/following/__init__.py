"""Read the events of other pipelines out of their journals, for the `events` input."""
