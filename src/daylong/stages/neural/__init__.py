"""The stages of the neural system."""
