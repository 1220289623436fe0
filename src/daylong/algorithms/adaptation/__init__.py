"""Learning from a lab's annotations, and judging what was learnt."""
