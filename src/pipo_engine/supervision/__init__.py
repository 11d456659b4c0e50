"""Keep one runner process going for each pipeline that should run."""
