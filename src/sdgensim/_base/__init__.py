"""Settings, limits and types, which every other package may use."""
