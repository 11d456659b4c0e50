"""What `poll` and `crawl` share: their timing, what they have seen, and reading pages."""
