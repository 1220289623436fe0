"""Kaldi's data directories and archives, and what each stage keeps in them."""
