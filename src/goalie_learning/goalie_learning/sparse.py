"""First layers that pass over the dark, which is nearly all of every frame.

Training on a CPU uses these. They give what the dense layers in the exported policy give.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from goalie_core.field import FRAMES, SIZE, Floats, Picture
from goalie_sim.compiled import compiled

FILTERS, KERNEL, STRIDE, PADDING = 16, 15, 4, 1
_OUTPUTS = (SIZE + 2 * PADDING - KERNEL) // STRIDE + 1
_STRETCH = 2 * SIZE  # pixels that are tested together for being dark


def sparse_product(frames: Picture, floor: int, weights: Floats) -> Floats:
    """`relu(frames.flatten(2) - floor) @ weights`."""
    pixels = frames.reshape(-1)
    products = np.zeros((len(frames) * FRAMES, weights.shape[1]), np.float32)
    _multiply(pixels, _lit(pixels.reshape(-1, _STRETCH), floor), floor, weights, products)
    return products.reshape(len(frames), FRAMES, -1)


class SparseConvolution(torch.autograd.Function):
    """The paper's first convolution, on uint8 frames and without its bias."""

    @staticmethod
    def forward(context: Any, frames: Tensor, weights: Tensor) -> Tensor:
        pixels = frames.numpy().reshape(-1)
        context.input = (pixels, _lit(pixels.reshape(-1, _STRETCH), 0))
        kernels = weights.detach().permute(1, 2, 3, 0).contiguous().numpy()
        maps = np.zeros((len(frames), _OUTPUTS, _OUTPUTS, FILTERS), np.float32)
        _convolve(context.input[0], context.input[1], kernels.reshape(-1), maps.reshape(-1), False)
        return torch.from_numpy(maps).permute(0, 3, 1, 2)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        maps = gradients[0].permute(0, 2, 3, 1).contiguous().numpy()
        kernels = np.zeros((FRAMES, KERNEL, KERNEL, FILTERS), np.float32)
        _convolve(context.input[0], context.input[1], kernels.reshape(-1), maps.reshape(-1), True)
        return None, torch.from_numpy(kernels).permute(3, 0, 1, 2)


@compiled
def _lit(stretches: Picture, floor: int) -> Any:
    """The flat index of every pixel above `floor`."""
    brightest = np.empty(len(stretches), np.uint8)
    for stretch in range(len(stretches)):
        level = np.uint8(0)
        for pixel in range(_STRETCH):
            level = max(level, stretches[stretch, pixel])
        brightest[stretch] = level
    bright = np.flatnonzero(brightest > floor)
    indices, count = np.empty(len(bright) * _STRETCH + 1, np.uint32), 0
    for found in bright:
        for pixel in range(_STRETCH):
            indices[count] = found * _STRETCH + pixel
            count += stretches[found, pixel] > floor
    return indices[:count]


@compiled
def _multiply(pixels: Picture, lit: Any, floor: int, weights: Floats, products: Floats) -> None:
    for index in lit:
        frame, pixel = index // (SIZE * SIZE), index % (SIZE * SIZE)
        light = np.float32(pixels[index] - floor)
        for column in range(weights.shape[1]):
            products[frame, column] += light * weights[pixel, column]


@compiled
def _convolve(pixels: Picture, lit: Any, kernels: Floats, maps: Floats, backward: bool) -> None:
    """Add each lit pixel's share of the kernels to the maps or, going backward, the reverse."""
    for index in lit:
        stack, frame = index // (FRAMES * SIZE * SIZE), index // (SIZE * SIZE) % FRAMES
        y, x = index // SIZE % SIZE + PADDING, index % SIZE + PADDING
        light = np.float32(pixels[index] / 255)
        for row in range(max((y - KERNEL) // STRIDE + 1, 0), min(y // STRIDE + 1, _OUTPUTS)):
            for column in range(max((x - KERNEL) // STRIDE + 1, 0), min(x // STRIDE + 1, _OUTPUTS)):
                # Unsigned indices spare Numba the test for negative ones, so the loops vectorise.
                tap = np.uint64(
                    ((frame * KERNEL + y - STRIDE * row) * KERNEL + x - STRIDE * column) * FILTERS
                )
                cell = np.uint64(((stack * _OUTPUTS + row) * _OUTPUTS + column) * FILTERS)
                for each in range(np.uint64(FILTERS)):
                    if backward:
                        kernels[tap + each] += light * maps[cell + each]
                    else:
                        maps[cell + each] += light * kernels[tap + each]
