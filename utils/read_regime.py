#!/usr/bin/env python3
"""Check a regime, and print what run.sh needs of it as shell assignments."""

import shlex
from pathlib import Path

from daylong.command import run, script_parser
from daylong.config import Config, Roles, load_config
from daylong.errors import InputError
from daylong.formats.models.directory import Kind, find_model, read_model
from daylong.formats.settings import digest
from daylong.runner.compatibility import FIRST_SPEECH_KEYS, fields_in_use


def main() -> None:
    parser = script_parser(__doc__)
    parser.add_argument("config", type=Path, help="the regime's TOML file")
    path = parser.parse_args().config
    config = load_config(path)
    _check_roles(config, path)
    for name, value in _variables(config, path.stem).items():
        print(f"{name}={shlex.quote(value)}")


def _variables(config: Config, name: str) -> dict[str, str]:
    """Each `*_key` is part of a directory's name, so regimes with equal settings share it."""
    roles = Roles(dev=config.roles.dev, test=config.roles.test) if config.model else config.roles
    dev = roles.dev or ""
    return {
        "name": name,
        "given_model": str(find_model(config.model)) if config.model else "",
        "kind": _kind(config),
        "corpora": " ".join(roles.used),
        "train_sets": " ".join(roles.train),
        "augment_sets": " ".join(roles.augment),
        "plda_sets": " ".join(roles.plda or roles.train),
        "noise_sets": " ".join(roles.noises),
        "room_sets": " ".join(roles.rooms),
        "syllable_sets": " ".join(roles.syllables),
        "dev_set": dev,
        "test_sets": " ".join(roles.test),
        "whitening_set": dev if config.plda.whitening == "dev" else "",
        "tuning_set": dev if config.ahc.threshold == "tuned" else "",
        "augment_key": digest([config.augment, roles.noises, roles.rooms]),
        "speech_key": digest(fields_in_use(config.speech, FIRST_SPEECH_KEYS)),
        "mfcc_key": digest([config.mfcc, config.vad]),
    }


def _kind(config: Config) -> Kind:
    if config.model:
        return read_model(find_model(config.model)).kind
    return Kind.NEURAL if config.xvector.steps else Kind.IVECTOR


def _check_roles(config: Config, path: Path) -> None:
    if not (config.model or config.roles.train):
        raise InputError("has nothing to train on; set roles.train, or name a model", path)
    if bool(config.activity.steps) != bool(config.xvector.steps):
        raise InputError("trains one network alone; set activity.steps and xvector.steps", path)
    if config.xvector.steps and config.roles.augment:
        raise InputError("the networks augment all that they train on; remove roles.augment", path)
    if config.ahc.threshold == "tuned" and not config.roles.dev:
        raise InputError('ahc.threshold = "tuned" needs a development set; set roles.dev', path)
    if config.plda.whitening == "dev" and not (config.roles.dev or config.model):
        raise InputError('plda.whitening = "dev" needs a development set; set roles.dev', path)


if __name__ == "__main__":
    run(main)
