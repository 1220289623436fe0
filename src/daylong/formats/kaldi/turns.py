"""The directory of stage 10: an RTTM, and the same turns with all that is known of them."""

from pathlib import Path

from daylong.formats.annotations.annotation import Annotation, Annotations
from daylong.formats.annotations.details import read_details, split_electronic

RTTM = "rttm"
DETAILS = "details.csv"  # has electronic sound too
PEOPLE = "people.json"  # samples of each label, in the form of a file of voices


def read_turns(directory: Path) -> Annotations:
    """Return the turns of a neural system. A recording in which nothing sounds has no key."""
    split = {name: split_electronic(own) for name, own in read_details(directory / DETAILS).items()}
    return {name: Annotation(people, electronic=rest) for name, (people, rest) in split.items()}
