"""Stages 2 to 10 with a trained model: the calls that `run.sh` makes through `steps/`."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from daylong import __version__
from daylong.config import Config, load_config
from daylong.errors import InputError
from daylong.formats.models.directory import Kind, find_model, read_model
from daylong.formats.models.networks import XVECTOR, checksum
from daylong.formats.models.pretrained import find_pretrained
from daylong.formats.settings import to_table
from daylong.runner import Jobs
from daylong.runner.fingerprints import fingerprint
from daylong.stages.common.speech import find_speech
from daylong.stages.ivector.ahc import cluster_ahc
from daylong.stages.ivector.features import make_mfcc
from daylong.stages.ivector.ivectors import extract_ivectors
from daylong.stages.ivector.pair_scores import score_pairs
from daylong.stages.ivector.rttm import make_rttm
from daylong.stages.neural.clusters import cluster_speakers
from daylong.stages.neural.refine import refine_turns
from daylong.stages.neural.xvectors import extract_xvectors


@dataclass(frozen=True)
class System:
    """A trained model, the settings to run it with, and the people whom it should name."""

    model: Path
    config: Config
    voices: Path | None = None
    remembered: Path | None = None  # the labels that families' other recordings have

    @cached_property
    def is_neural(self) -> bool:
        """Say whether this is a neural regime's model, rather than the paper's i-vector system."""
        return read_model(self.model).kind is Kind.NEURAL

    def require_networks(self, feature: str) -> None:
        if not self.is_neural:
            raise InputError(f"{feature} needs a neural model; use the packaged one", self.model)

    @property
    def pools_recordings(self) -> bool:
        """Say whether each recording's result depends on all the others."""
        return not self.is_neural and self.config.ahc.threshold in ("calibrated", "pooled")

    def provenance(self) -> dict[str, Any]:
        """Return all that decides the results apart from the recordings."""
        settings = to_table(self.config)
        second = find_pretrained(self.config.embedding) if self.is_neural else None
        return {
            "daylong": __version__,
            "model": {"checksum": fingerprint(self.model), **read_model(self.model).provenance},
            "speaker_network": self.speaker_network or None,
            "second_network": second and checksum(second),
            "voices": self.voices and fingerprint(self.voices),
            "settings": {
                k: v for k, v in settings.items() if k not in ("model", "corpora", "roles")
            },
        }

    @cached_property
    def speaker_network(self) -> str:
        """Return the SHA-256 of the network behind the voices' vectors, if there is one."""
        return checksum(self.model / XVECTOR) if self.is_neural else ""


def load_system(
    model: str | Path | None = None, regime: Path | None = None, voices: Path | None = None
) -> System:
    """Return `model`, or else the regime's, or else the packaged one, with its settings."""
    if model is None:
        own = load_config(regime)
        if own.model is None and own.roles.train:
            remedy = f"add --model exp/{regime and regime.stem}/model, or --model packaged"
            raise InputError(f"trains a model of its own; {remedy}", regime)
        model = own.model or "packaged"
    return System(find_model(model), load_config(regime, model), voices)


def find_turns(data: Path, system: System, work: Path, jobs: Jobs) -> Path:
    """Take a data directory through the stages, each in a folder of `work`; return the RTTM."""
    return label_vectors(data, find_vectors(data, system, work, jobs), system, work, jobs)


def label_vectors(data: Path, vectors: Path, system: System, work: Path, jobs: Jobs) -> Path:
    """Run the stages after the sixth, and return the RTTM."""
    config, model, labels, turns = system.config, system.model, work / "labels", work / "turns"
    if system.is_neural:
        known = system.voices, system.remembered
        cluster_speakers(vectors, labels, config.speakers, jobs, config.embedding)
        refine_turns(
            labels, data, model, turns, config.speakers, jobs, *known, config.words.per_syllable
        )
    else:
        score_pairs(vectors, model, work / "scores", config.pair_scores, jobs)
        cluster_ahc(work / "scores", labels, config.ahc, jobs)
        make_rttm(labels, turns)
    return turns / "rttm"


def find_vectors(data: Path, system: System, work: Path, jobs: Jobs) -> Path:
    """Run stages 2 to 6, and return the directory of the last."""
    config, model = system.config, system.model
    speech, features, vectors = work / "speech", work / "mfcc", work / "vectors"
    find_speech(data, speech, config.speech, jobs, model)
    if system.is_neural:
        extract_xvectors(speech, model, vectors, jobs)
    else:
        make_mfcc(speech, features, config.mfcc, config.vad, jobs)
        extract_ivectors(features, model, vectors, config.windows, config.mfcc.shift_seconds, jobs)
    return vectors
