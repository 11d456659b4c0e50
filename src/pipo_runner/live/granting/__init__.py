"""Turn a step's grants into the objects that it is handed."""
