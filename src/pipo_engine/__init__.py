"""Many pipelines on one machine: their supervisor, the gateway, the API and the owner."""
