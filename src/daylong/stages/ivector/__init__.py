"""The stages of the paper's system."""
