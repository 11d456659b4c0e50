"""The builder's child process, in which all parsing is done. It runs no Python of a user's."""
