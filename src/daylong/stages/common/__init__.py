"""The stages that both systems run."""
