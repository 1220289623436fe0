"""Simulated voices, rooms, recorders and homes, for training and for tests."""
