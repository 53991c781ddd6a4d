"""Learning the two-level detector's 15-parameter map, by back-propagation through a small MLP that is then dropped."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...core import Image
from ...detection.cascades.cascade import Floats
from ...detection.cascades.channels import feature_map

_HIDDEN, _BATCH, _STEPS, _RATE = 16, 64, 500, 0.004

Parameters = list[NDArray[Any]]
"""The map's weights; the hidden layer's weights and biases; the output's weights and bias."""


def initial_parameters(shape: tuple[int, ...], rng: np.random.Generator) -> Parameters:
    cells = (shape[0] - 2) // 2 * ((shape[1] - 2) // 2)
    map_weights = np.concatenate([rng.normal(0, 0.3, 9), [0], np.full(4, 0.3), [0]])
    hidden = rng.normal(0, cells**-0.5, (cells, _HIDDEN))
    return [map_weights, hidden, np.zeros(_HIDDEN), rng.normal(0, _HIDDEN**-0.5, _HIDDEN), np.zeros(1)]


def loss_and_gradients(parameters: Parameters, windows: Image, targets: NDArray[Any]) -> tuple[float, Parameters]:
    """The squared error against targets of ±1."""
    weights, hidden_weights, hidden_biases, output_weights, output_bias = parameters
    count, height, width = len(windows), (windows.shape[1] - 2) // 2, (windows.shape[2] - 2) // 2
    blocks = sliding_window_view(windows / 127.5 - 1, (3, 3), axis=(1, 2))
    blocks = blocks.reshape(count, height, 2, width, 2, 9).swapaxes(2, 3).reshape(count, -1, 4, 9)
    convolved = np.tanh(blocks.reshape(-1, 9) @ weights[:9] + weights[9]).reshape(count, -1, 4)
    mapped = np.tanh(convolved @ weights[10:14] + weights[14])
    hidden = np.tanh(mapped @ hidden_weights + hidden_biases)
    output = np.tanh(hidden @ output_weights + output_bias)

    d_output = 2 * (output - targets) * (1 - output**2) / count
    d_hidden = np.outer(d_output, output_weights) * (1 - hidden**2)
    d_mapped = d_hidden @ hidden_weights.T * (1 - mapped**2)
    d_convolved = (d_mapped[..., None] * weights[10:14] * (1 - convolved**2)).ravel()
    d_weights = [
        d_convolved @ blocks.reshape(-1, 9),
        d_convolved.sum(),
        d_mapped.ravel() @ convolved.reshape(-1, 4),
        d_mapped.sum(),
    ]
    gradients = [
        np.hstack(d_weights),
        mapped.T @ d_hidden,
        d_hidden.sum(0),
        hidden.T @ d_output,
        d_output.sum(keepdims=True),
    ]
    return float(np.mean((output - targets) ** 2)), gradients


def learn_feature_map(windows: Image, is_plate: NDArray[np.bool_], seed: int) -> tuple[Floats, float]:
    """The map's weights, and the MLP's loss over the last steps. It is trained by RMSProp."""
    rng = np.random.default_rng(seed)
    parameters, losses = initial_parameters(windows.shape[1:], rng), []
    spreads = [np.full_like(parameter, 1e-3) for parameter in parameters]
    for step in range(_STEPS):
        batch = rng.integers(len(windows), size=_BATCH)
        loss, gradients = loss_and_gradients(parameters, windows[batch], np.where(is_plate[batch], 1.0, -1.0))
        losses.append(loss)
        for parameter, gradient, spread in zip(parameters, gradients, spreads, strict=True):
            spread += 0.05 * (gradient**2 - spread)
            parameter -= _RATE * (1 - step / _STEPS) * gradient / np.sqrt(spread + 1e-12)
    return _stretched(parameters[0].astype(np.float32), windows), float(np.mean(losses[-50:]))


def _stretched(weights: Floats, windows: Image) -> Floats:
    """The map with its output centred and spread over the 8 bits that it is stored in. The MLP needed neither."""
    inputs = np.arctanh((feature_map(np.vstack(list(windows[::20])), weights) - 127.5) / 128)
    gain = 0.7 / max(float(inputs.std()), 0.01)
    return np.hstack([weights[:10], gain * weights[10:14], gain * (weights[14] - inputs.mean())]).astype(np.float32)
