"""Trained models, their networks, and enrolled voices."""
