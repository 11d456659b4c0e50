"""What can be asked of the engine, declared apart from who answers and how it is reached."""
