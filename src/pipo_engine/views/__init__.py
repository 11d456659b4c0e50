"""What the engine shows of its pipelines, gathered from runners, journals and the system."""
