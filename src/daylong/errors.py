"""The one kind of error that users are meant to see."""

from os import PathLike


class InputError(Exception):
    """A fault that the user can mend. Commands print it as one line, with no traceback.

    The message gives the cause and, after a semicolon, the remedy.
    """

    def __init__(
        self, message: str, path: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        place = ":".join(str(part) for part in (path, line) if part is not None)
        super().__init__(f"{place}: {message}" if place else message)


def describe(error: InputError | OSError | MemoryError) -> str:
    """Return the message of an error that the user can mend."""
    if isinstance(error, MemoryError):
        return "out of memory; lower --nj, close other programs, or use a larger machine"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
