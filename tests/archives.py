"""Whole Kaldi archives by key. The package itself only ever loads entries by their location."""

import kaldiio

from daylong.formats.kaldi.archive import load_arrays
from daylong.formats.kaldi.scp import read_pairs


def read_scp(path):
    locations = read_pairs(path)
    return zip(locations, load_arrays(locations.values()), strict=True)


def read_archive(path):
    return kaldiio.load_ark(str(path))
