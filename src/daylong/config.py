"""A regime: its corpora, their roles, and every setting, read from a TOML file.

`extends` and `mfcc.conf` name files beside the regime, or else in the project's conf/. Other
paths start, as in a wav.scp, from the directory in which the command runs.
"""

import logging
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from daylong.algorithms.ivector.calibration import AhcSettings, PairScoreSettings
from daylong.algorithms.ivector.plda import PldaSettings
from daylong.algorithms.ivector.tmatrix import IvectorSettings
from daylong.algorithms.ivector.ubm import UbmSettings
from daylong.algorithms.ivector.windows import WindowSettings
from daylong.algorithms.neural.speaker_settings import SpeakerSettings
from daylong.algorithms.neural.speech import SpeechSettings
from daylong.algorithms.neural.syllables import SyllableNetworkSettings, WordSettings
from daylong.algorithms.neural.xvectors import LARGE, EmbeddingSettings
from daylong.algorithms.report_settings import ReportSettings
from daylong.algorithms.score_settings import ScoreSettings
from daylong.algorithms.signal.features import MfccSettings
from daylong.algorithms.signal.frames import FrameSettings
from daylong.algorithms.signal.vad import VadSettings
from daylong.algorithms.simulation.augmentation import AugmentSettings
from daylong.algorithms.simulation.bank import ActivitySettings, NetworkSettings
from daylong.errors import InputError
from daylong.formats.models.directory import LEARNT_FROM_THE_RECORDING, find_model, read_model
from daylong.formats.settings import from_table, read_kaldi_options, suggest

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Corpus:
    """Where a corpus comes from: one of `data`, `audio` and `prepare`."""

    data: Path | None = None  # a Kaldi data directory
    audio: Path | None = None  # a folder of recordings
    prepare: str | None = None  # the name of a preparer
    source: Path | None = None  # the preparer's corpus, as distributed or to be downloaded
    options: dict[str, Any] = field(default_factory=dict)  # the preparer's own
    annotations: Path | None = None  # who speaks when: a file or folder in any format
    annotation_format: str | None = None  # where the extension leaves doubt
    tiers: Path | None = None  # a tier map
    uem: Path | None = None  # the annotated stretches
    clips: Path | None = None  # a table of each recording's family, age and sampling
    speakers: Path | None = None  # a table of each speaker's sex and age
    exclude: Path | None = None  # stretches never to be processed
    channel: int | None = None

    def __post_init__(self) -> None:
        if sum(origin is not None for origin in (self.data, self.audio, self.prepare)) != 1:
            raise ValueError("the corpus needs one origin; set one of data, audio and prepare")


@dataclass(frozen=True)
class Roles:
    """What each corpus is for."""

    train: tuple[str, ...] = ()  # speech with known speakers
    augment: tuple[str, ...] = ()  # training corpora that also get augmented copies
    plda: tuple[str, ...] = ()  # training corpora that train the PLDA; all, if empty
    noises: tuple[str, ...] = ()  # background sounds for augmentation; simulated, if empty
    rooms: tuple[str, ...] = ()  # impulse responses for augmentation; simulated, if empty
    cries: tuple[str, ...] = ()  # infants' sounds, for training the networks
    music: tuple[str, ...] = ()  # music without speech, for training the activity network
    loudspeakers: tuple[str, ...] = ()  # their impulse responses, for the same
    syllables: tuple[str, ...] = ()  # speech for the syllable network; if empty, ours serves
    dev: str | None = None  # in-domain data: to whiten, to tune the threshold, or to adapt to
    test: tuple[str, ...] = ()  # annotated recordings to diarize and score

    def __post_init__(self) -> None:
        for name in sorted({*self.augment, *self.plda} - {*self.train}):
            raise ValueError(f"'{name}' is in augment or plda only; add it to train")
        for name in sorted({*self._learnt_from} & {*self.test}):
            raise ValueError(f"'{name}' is both learnt from and tested on; give it one role")

    @property
    def used(self) -> tuple[str, ...]:
        """Return every corpus that has a role, with the test sets last."""
        return tuple(dict.fromkeys(self._learnt_from + self.test))

    @property
    def _learnt_from(self) -> tuple[str, ...]:
        sounds = self.noises + self.rooms + self.cries + self.music + self.loudspeakers
        return self.train + self.syllables + sounds + ((self.dev,) if self.dev else ())


@dataclass(frozen=True)
class Config:
    """Each field is a key or a table of the TOML file."""

    model: str | None = None  # a directory, "packaged" or "large": use it and train nothing
    corpora: dict[str, Corpus] = field(default_factory=dict)
    roles: Roles = field(default_factory=Roles)
    speech: SpeechSettings = field(default_factory=SpeechSettings)
    mfcc: MfccSettings = field(default_factory=MfccSettings)
    vad: VadSettings = field(default_factory=VadSettings)
    frames: FrameSettings = field(default_factory=FrameSettings)
    ubm: UbmSettings = field(default_factory=UbmSettings)
    ivector: IvectorSettings = field(default_factory=IvectorSettings)
    windows: WindowSettings = field(default_factory=WindowSettings)
    plda: PldaSettings = field(default_factory=PldaSettings)
    pair_scores: PairScoreSettings = field(default_factory=PairScoreSettings)
    ahc: AhcSettings = field(default_factory=AhcSettings)
    activity: ActivitySettings = field(default_factory=ActivitySettings)
    xvector: NetworkSettings = field(default_factory=NetworkSettings)
    syllable_network: SyllableNetworkSettings = field(default_factory=SyllableNetworkSettings)
    embedding: EmbeddingSettings = field(default_factory=EmbeddingSettings)
    speakers: SpeakerSettings = field(default_factory=SpeakerSettings)
    words: WordSettings = field(default_factory=WordSettings)
    score: ScoreSettings = field(default_factory=ScoreSettings)
    augment: AugmentSettings = field(default_factory=AugmentSettings)
    report: ReportSettings = field(default_factory=ReportSettings)

    def __post_init__(self) -> None:
        for name in self.corpora:
            if not re.fullmatch(r"\w[\w.-]*", name):
                raise ValueError(f"'{name}' cannot name a folder; use letters, digits, _ . and -")
        for name in self.roles.used:
            if name not in self.corpora:
                raise ValueError(f"there is no [corpora.{name}]; {suggest(name, self.corpora)}")


def load_config(path: Path | None, model: str | Path | None = None) -> Config:
    """Read a regime. What it leaves unsaid comes from its model, and then from the defaults.

    `model` replaces the regime's own.
    """
    if path and not path.exists() and str(path.parent) in (".", "conf"):
        path = _shipped(path.name) or path  # A user of the wheel has no conf/ folder.
    tables = _read_tables(path) if path else {}
    for key in LEARNT_FROM_THE_RECORDING:
        if isinstance(tables.get("speakers"), dict) and key in tables["speakers"]:
            log.warning("%s: speakers.%s is learnt from each recording; remove it", path, key)
            del tables["speakers"][key]
    if model is not None:
        tables["model"] = str(model)
    if "model" in tables:
        trained = read_model(find_model(str(tables["model"])))
        large = {"embedding": LARGE} if tables["model"] == "large" else {}
        tables = _merge(trained.defaults | large | trained.fixed, tables)
        _refuse_changes(trained.fixed, tables, path)
    try:
        return from_table(Config, tables)
    except ValueError as error:
        raise InputError(str(error), path) from error


def _refuse_changes(fixed: Mapping[str, Any], tables: Mapping[str, Any], path: Path | None) -> None:
    for name, table in fixed.items():
        for key, value in table.items():
            if isinstance(tables[name], dict) and tables[name][key] != value:
                raise InputError(
                    f"the model was trained with {name}.{key} = {value!r};"
                    " remove that setting, or train a model with it",
                    path,
                )


def _read_tables(path: Path, children: tuple[Path, ...] = ()) -> dict[str, Any]:
    if path.resolve() in children:
        raise InputError("the regime extends itself; remove an 'extends' from the circle", path)
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{error}; a regime is TOML, saved as UTF-8", path) from error
    mfcc = tables.get("mfcc")
    if isinstance(mfcc, dict) and "conf" in mfcc:
        tables["mfcc"] = read_kaldi_options(_find_beside(path, str(mfcc.pop("conf")))) | mfcc
    parents = tables.pop("extends", [])
    inherited: dict[str, Any] = {}
    for parent in parents if isinstance(parents, list) else [parents]:
        parent_tables = _read_tables(_find_beside(path, str(parent)), (*children, path.resolve()))
        inherited = _merge(inherited, parent_tables)
    return _merge(inherited, tables)


def _find_beside(regime: Path, name: str) -> Path:
    path = regime.parent / name
    if found := path if path.is_file() else _shipped(name):
        return found
    raise InputError(f"'{name}' is neither beside it nor in conf/; check the name", regime)


def _shipped(name: str) -> Path | None:
    """Return a file of the project's conf/: the copy in an installed package, or a checkout's."""
    package = Path(__file__).resolve().parent
    places = (folder / "conf" / name for folder in (package, package.parents[1]))
    return next(filter(Path.is_file, places), None)


def _merge(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in overrides.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both_tables else value
    return merged
