"""The `postgres` output, tap, lookup and delivery checks."""
