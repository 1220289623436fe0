"""The lab's options, as the API's functions take them."""

import argparse
from typing import Any

from daylong.cli.annotation_options import tier_map

_PATHS = ("recordings", "audio", "uem", "exclude", "names")


def lab_inputs(args: argparse.Namespace) -> dict[str, Any]:
    paths = {name: getattr(args, name) for name in _PATHS}
    return paths | {"format": args.source_format, "tiers": tier_map(args)}
