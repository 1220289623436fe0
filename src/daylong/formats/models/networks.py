"""Find ONNX networks, in a folder or on the Hugging Face hub, and run them."""

import hashlib
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from daylong.errors import InputError
from daylong.runner import job_threads

ACTIVITY, XVECTOR = "activity.onnx", "xvector.onnx"

# Both libraries read these as they are imported, which only this module does. Jobs inherit them.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

log = logging.getLogger(__name__)


class NetworkError(InputError):
    """A network cannot be had or used. No recording is at fault."""


def find_network(source: str, file: str = "", sha256: str = "", revision: str = "") -> Path:
    """Return a network of a folder, or of a hub repository, which is downloaded on first use.

    `source` may also name the file itself. An empty `sha256` accepts any content, and an empty
    `revision` is the repository's latest.
    """
    path = Path(source).expanduser()
    if not path.exists():
        path = _from_hub(source, file, revision or None)
    if path.is_dir():
        path = _choose(path, file)
    if sha256 and checksum(path) != sha256.lower():
        raise NetworkError(f"its SHA-256 is not {sha256}; delete it and fetch it again", path)
    return path


def checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _choose(folder: Path, file: str) -> Path:
    found = sorted(folder.rglob(Path(file).name or "*.onnx"))
    if len(found) > 1:
        found = [path for path in found if path.match(file or "model.onnx")] or found
    if not found:
        raise NetworkError(f"holds no {file or '.onnx file'}; copy the network there", folder)
    if len(found) > 1:
        raise NetworkError(f"holds {len(found)} networks; name one as `file`", folder)
    return found[0]


def limit_hub_timeout() -> None:
    """The hub's HTTP library overflows, and connects to nothing, if told to wait for weeks."""
    from huggingface_hub import constants

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 3600)


def _from_hub(repository: str, file: str, revision: str | None) -> Path:
    """Return the file or, if none is named, the folder of all the repository's networks."""
    from huggingface_hub.constants import HF_HUB_CACHE

    # Importing the client takes a third of a short clip's time, and its cache's layout is public.
    snapshots = Path(HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "snapshots")
    if revision and (snapshots / revision / file).is_file():
        return snapshots / revision / file
    from huggingface_hub import hf_hub_download, snapshot_download, try_to_load_from_cache

    limit_hub_timeout()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # It reports each retry twice.
    try:
        if not file:
            with suppress(FileNotFoundError):
                folder = Path(
                    snapshot_download(repository, revision=revision, local_files_only=True)
                )
                if any(folder.rglob("*.onnx")):
                    return folder
        elif isinstance(cached := try_to_load_from_cache(repository, file, None, revision), str):
            return Path(cached)
        log.info("Downloading %s from huggingface.co, this once", repository)
        if not file:
            return Path(snapshot_download(repository, revision=revision, allow_patterns="*.onnx"))
        return Path(hf_hub_download(repository, file, revision=revision))
    except Exception as error:  # The hub's client raises its own errors and its HTTP library's.
        raise NetworkError(
            f"'{repository}' is no folder, and the hub did not supply it {_why(error)}"
            f" save {file or 'the .onnx file'} from https://huggingface.co/{repository} in a"
            " folder, and name that in a --config file as speech.source (or, for a speaker"
            ' network, embedding.source); speech.detector = "activity" needs no download'
        ) from error


def _why(error: BaseException) -> str:
    """Name the cause of a failed download, without its text, which may hold a proxy's password."""
    if isinstance(error, ImportError | ValueError) and "socks" in str(error).lower():
        return "through your SOCKS proxy; run `pip install socksio` and call it socks5://HOST, or"
    cause = error.__cause__ or error
    status = getattr(getattr(cause, "response", None), "status_code", None)
    return f"(HTTP {status});" if status else f"({type(cause).__name__});"


def open_session(network: Path | bytes) -> Any:
    """Return ONNX Runtime's session for a network that has one input."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the user's program imported it before us
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = job_threads()
    options.enable_mem_pattern = False  # Inputs differ in length, so no plan would be reused.
    path = network if isinstance(network, Path) else None
    try:
        session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no other base.
        raise NetworkError(
            "not a network that ONNX Runtime can load; copy it again", path
        ) from error
    if len(session.get_inputs()) != 1:
        raise NetworkError("the network must have a single input; export it so", path)
    return session


def open_network(network: Path | bytes) -> Callable[[np.ndarray], np.ndarray]:
    """Return the function from a network's only input to its last output."""
    session = open_session(network)
    name = session.get_inputs()[0].name
    return lambda batch: session.run(None, {name: np.ascontiguousarray(batch, np.float32)})[-1]
