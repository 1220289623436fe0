"""Means, slopes and agreement, with intervals that take families as the independent units."""
