"""The `s3` output and tap, and the check `object_exists`."""
