"""Both ends of a chain: the `pipeline` input, and the `pipeline` output with its check."""
