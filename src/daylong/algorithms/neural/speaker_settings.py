"""The table [speakers]."""

from daylong.algorithms.neural.agglomeration import SpeakerSettings

__all__ = ["SpeakerSettings"]
