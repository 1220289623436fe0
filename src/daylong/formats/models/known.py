"""The samples of a file of voices, as the arrays that naming works on."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from daylong.algorithms.neural import pieces
from daylong.algorithms.neural.context import voice_type
from daylong.algorithms.neural.evidence import Pieces, pick_samples
from daylong.algorithms.neural.recognition import Known
from daylong.algorithms.neural.turn_details import is_electronic_code
from daylong.formats.models.voices import Sample
from daylong.turns import Turn, VoiceType

_MOST_SAMPLES = 300  # of one person
_DECIMALS = 4


def as_known(samples: Iterable[Sample]) -> Known | None:
    """Return the people, sorted by name. One with no declared type gets the type heard."""
    ordered = sorted(samples, key=lambda s: (s.name, s.recording, s.audio, s.start))
    if not ordered:
        return None
    names, owners = np.unique([sample.name for sample in ordered], return_inverse=True)
    cues = np.zeros((len(ordered), pieces.N_CUES))
    cues[:, pieces.TYPES], cues[:, pieces.SPEECH] = [sample.type_shares for sample in ordered], 1
    spans = np.array([(sample.start, sample.end) for sample in ordered])
    speech = Pieces(spans, cues, np.array([sample.vector for sample in ordered]))
    declared = {sample.name: sample.voice_type for sample in ordered if sample.voice_type}
    types = [
        declared.get(name) or voice_type(speech.seconds * (owners == row) @ speech.type_shares)
        for row, name in enumerate(names.tolist())
    ]
    for row, name in enumerate(names.tolist()):
        if (
            is_electronic_code(name) and types[row] is VoiceType.KEY_CHILD
        ):  # A toy wears no recorder.
            types[row] = VoiceType.OTHER_CHILD
    rows = pick_samples(owners, speech.seconds, _MOST_SAMPLES)
    return Known(speech.select(rows), owners[rows], names.tolist(), types)


def as_samples(
    speech: Pieces, chosen: Sequence[tuple[int, Turn]], family: str, recording: str
) -> Iterator[Sample]:
    """Yield a sample for each piece that is given with its speaker."""
    own = speech.select(np.array([row for row, _ in chosen], int))
    columns = (a.astype(float).round(_DECIMALS).tolist() for a in (own.type_shares, own.vectors))
    for (_, turn), shares, vector in zip(chosen, *columns, strict=True):
        yield Sample(
            turn.speaker, turn.voice_type, turn.start, turn.end, shares, vector, family, recording
        )
