"""Teach a model from a lab's annotations: `daylong adapt`, and the recipe's `dev` role.

`lab_files` turns a user's files into a data directory, and `stage` does the rest: it reads the
`material`, takes `frames` from its audio, does the `learning`, runs `trials` on held-out folds for
the `judging`, and writes the `model` and its `report`.
"""
