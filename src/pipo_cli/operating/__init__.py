"""What the commands that operate a pipeline share: reaching it, and showing its answers."""
