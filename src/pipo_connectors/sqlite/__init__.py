"""The `sqlite` output, tap, lookup and delivery checks."""
