"""The `crawl` input."""
