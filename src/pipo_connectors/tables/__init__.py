"""What `sqlite` and `postgres` share: settings, rows, keys, modes, checks, taps and lookups."""
