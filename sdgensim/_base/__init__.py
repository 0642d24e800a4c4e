"""Settings, limits and types, which every other room may use."""
