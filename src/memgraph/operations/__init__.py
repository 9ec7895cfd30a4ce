"""What the facade's calls do, where that needs no graph."""
