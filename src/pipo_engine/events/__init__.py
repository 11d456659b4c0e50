"""Read the journals' events for whoever is subscribed or polls, and for nobody else."""
