"""The checks of `pipo doctor`. None starts an engine, changes the home or shows a secret."""
