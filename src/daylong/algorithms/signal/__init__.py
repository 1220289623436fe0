"""Filterbanks, cepstra and energy: what both systems start from."""

RATE = 16_000  # samples a second, to which all audio is resampled unless a setting says otherwise
