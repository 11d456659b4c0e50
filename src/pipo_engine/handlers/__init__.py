"""What answers the engine's operations. Each module serves its namesake in `operations`."""
