"""What can be asked of a pipeline, declared apart from who answers and how it is reached."""
