"""Every figure in the docs, peers included, in some hours. Use an idle machine."""

import json
import subprocess
import sys

from benchmarks.common import report
from daylong.command import script_parser

NAMES = (
    *("accuracy", "people", "adaptation", "syllables", "estimates", "senko", "day"),
    *("interfaces", "scale", "annotations", "study", "kaldi"),
)


def main() -> None:
    script_parser(__doc__).parse_args()
    figures = {}
    for name in NAMES:
        printed = subprocess.check_output([sys.executable, "-m", f"benchmarks.{name}"], text=True)
        print(name, printed.splitlines()[-1], file=sys.stderr)
        figures[name] = json.loads(printed.splitlines()[-1])
    report(**figures)


if __name__ == "__main__":
    main()
