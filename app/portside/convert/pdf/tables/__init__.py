"""Table detection and cell assignment."""
