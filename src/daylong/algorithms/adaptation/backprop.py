"""Run ONNX layers over time in NumPy, and find their gradients, so that no PyTorch is needed.

Values are (batch, time, channels), and weights keep ONNX's shapes. Each operation returns its
result and, for each of its inputs, the function from the result's gradient to that input's.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

Arrays = dict[str, np.ndarray]
_Pullback = Callable[[np.ndarray], np.ndarray]
_Result = tuple[np.ndarray, Sequence[_Pullback]]


class Operation(NamedTuple):
    kind: str  # ONNX's name for it
    inputs: Sequence[str]
    output: str
    attributes: Mapping[str, Any]


def run(
    operations: Sequence[Operation], given: Arrays, wanted: Collection[str] = ()
) -> tuple[np.ndarray, Callable[[np.ndarray], Arrays]]:
    """Return the last result, and the function from its gradient to those of the `wanted` arrays.

    `given` holds the input and the weights, by name.
    """
    values, needed, tape = dict(given), set(wanted), []
    for kind, inputs, output, attributes in operations:
        values[output], pullbacks = _KINDS[kind](*(values[name] for name in inputs), **attributes)
        for name, pullback in zip(inputs, pullbacks, strict=False):
            if name in needed:
                needed.add(output)
                tape.append((output, name, pullback))

    def gradients(last: np.ndarray) -> Arrays:
        found = {operations[-1].output: last}
        for output, name, pullback in reversed(tape):
            own = pullback(found[output])
            found[name] = found[name] + own if name in found else own
        return {name: found[name] for name in wanted}

    return values[operations[-1].output], gradients


def _conv(x: np.ndarray, kernel: np.ndarray, *bias: np.ndarray, **attributes: Any) -> _Result:
    """Convolve over time, as one matrix product of each frame's taps, set side by side."""
    (n_outputs, n_inputs, _, n_taps), (n_examples, n_frames, _) = kernel.shape, x.shape
    step = attributes["dilations"][1]
    taps = [slice(tap * step, tap * step + n_frames) for tap in range(n_taps)]
    padded = np.zeros((n_examples, taps[-1].stop, n_inputs), x.dtype)
    padded[:, taps[n_taps // 2]] = x
    matrix = kernel.transpose(0, 2, 3, 1).reshape(n_outputs, -1)
    columns = np.concatenate([padded[:, tap] for tap in taps], 2).reshape(-1, n_taps * n_inputs)

    def to_x(gradient: np.ndarray) -> np.ndarray:
        parts = (gradient.reshape(-1, n_outputs) @ matrix).reshape(n_examples, n_frames, n_taps, -1)
        total = np.zeros_like(padded)
        for number, tap in enumerate(taps):
            total[:, tap] += parts[:, :, number]
        return total[:, taps[n_taps // 2]]

    def to_kernel(gradient: np.ndarray) -> np.ndarray:
        flat = gradient.reshape(-1, n_outputs).T @ columns
        return flat.reshape(n_outputs, 1, n_taps, n_inputs).transpose(0, 3, 1, 2)

    result = sum(bias, (columns @ matrix.T).reshape(n_examples, n_frames, n_outputs))
    return result, (to_x, to_kernel, _by_channel)


def _normalise(x: np.ndarray, *weights: np.ndarray, **attributes: Any) -> _Result:
    """Batch normalisation with the statistics of the network's training, which stay fixed."""
    gain, shift, mean, variance = weights
    scale = 1 / np.sqrt(variance + attributes["epsilon"])

    def to_gain(gradient: np.ndarray) -> np.ndarray:
        return scale * _by_channel(gradient * (x - mean))

    result = x * (gain * scale) + (shift - mean * gain * scale)
    return result, (lambda gradient: gradient * (gain * scale), to_gain, _by_channel)


def _by_channel(gradient: np.ndarray) -> np.ndarray:
    return gradient.sum((0, 1))


def _add(*terms: np.ndarray) -> _Result:
    """A term of one frame is added to every frame."""

    def to_term(term: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        return gradient if gradient.shape == term.shape else gradient.sum(1, keepdims=True)

    return np.add(*terms), [partial(to_term, term) for term in terms]


def _relu(x: np.ndarray) -> _Result:
    return np.maximum(x, 0), [lambda gradient: gradient * (x > 0)]


def _tanh(x: np.ndarray) -> _Result:
    result = np.tanh(x)
    return result, [lambda gradient: gradient * (1 - result**2)]


def _mean(x: np.ndarray, **_: Any) -> _Result:
    n_frames = x.shape[1]
    return x.mean(1, keepdims=True), [lambda gradient: (gradient / n_frames).repeat(n_frames, 1)]


def _maximum(x: np.ndarray, **_: Any) -> _Result:
    result = x.max(1, keepdims=True)
    return result, [lambda gradient: gradient * (x == result)]


def _join(first: np.ndarray, second: np.ndarray, **_: Any) -> _Result:
    edge = first.shape[2]
    pullbacks = lambda gradient: gradient[..., :edge], lambda gradient: gradient[..., edge:]
    return np.concatenate([first, second], 2), pullbacks


_KINDS: dict[str, Callable[..., _Result]] = {
    "Add": _add,
    "BatchNormalization": _normalise,
    "Concat": _join,
    "Conv": _conv,
    "ReduceMax": _maximum,
    "ReduceMean": _mean,
    "Relu": _relu,
    "Tanh": _tanh,
}
