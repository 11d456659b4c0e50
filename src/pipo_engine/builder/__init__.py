"""What the visual builder needs of the engine: its files, checks, samples and dry runs."""
