"""Who spoke when in daylong, child-centred audio."""

__version__ = "0.2.0"
