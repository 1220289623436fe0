"""The pages on which days are browsed and voices are named."""

from pathlib import Path
from typing import Any

from daylong.collector import rare_collections
from daylong.lab.pages.naming import write_naming_pages
from daylong.lab.pages.site import write_pages
from daylong.lab.sources import read_labelled


@rare_collections()
def page(turns: str | Path, out: str | Path, *, copies: bool = True, **inputs: Any) -> list[Path]:
    """Write a page for each day and, into a folder, their index. Return the pages' paths.

    `inputs` are `recordings`, `audio`, `uem`, `exclude`, `names`, `format` and `tiers`.
    """
    return write_pages(read_labelled(turns, **inputs), Path(turns), Path(out), copies)


@rare_collections()
def name(
    turns: str | Path, out: str | Path, *, names: str | Path | None = None, **inputs: Any
) -> list[Path]:
    """Write a page for each family on which to name its voices. Return the pages' paths.

    They start from the `names` that were saved earlier, if given. `inputs` are as for `page`.
    """
    earlier = Path(names) if names else None
    return write_naming_pages(read_labelled(turns, **inputs), Path(turns), Path(out), earlier)
