"""The one place that settles a lab's recordings: which is which, and what is known of each.

`table` reads the lab's spreadsheet or dataset, `identity` recognises a file by its content, and
`references` finds the recording that a name means. A `Catalogue` puts these together, and
`exclusions` adds what was withdrawn. `record` keeps a catalogue in an output folder, and
`derived` lists the files that were made from that folder.
"""

from daylong.recordings.catalogue import Catalogue
from daylong.recordings.derived import register
from daylong.recordings.describing import describe
from daylong.recordings.identity import identify
from daylong.recordings.recording import Facts, Recording
from daylong.recordings.references import resolver

__all__ = ["Catalogue", "Facts", "Recording", "describe", "identify", "register", "resolver"]
