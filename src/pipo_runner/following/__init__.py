"""Read the events of pipelines out of their journals, for the `events` input and the engine."""
