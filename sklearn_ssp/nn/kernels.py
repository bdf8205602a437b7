"""The loops of the network layers that BLAS cannot do.

Rows are residues. `bounds` holds the first row of each protein, and then the number of rows.
Each ``*_back`` takes the gradient of its namesake's output to that of its input.
"""

import numpy as np

from sklearn_ssp.runtime.compiled import kernel, vector_kernel

_ZERO = np.float32(0)
_EPSILON = np.float32(1e-5)
_HALF_TO_SINGLE = np.float32(2.0**112)  # The gap between the two formats' exponents.


@kernel
def standardise_halves(bits: np.ndarray, scaling: np.ndarray, out: np.ndarray) -> None:
    """``(x - mean) / deviation`` from the bits of finite float16s, which NumPy converts slowly."""
    means, deviations = scaling[0], scaling[1]
    for i in range(len(bits)):
        source, target = bits[i], out[i]
        for k in range(len(source)):
            word = np.uint32(((source[k] & 0x8000) << 16) | ((source[k] & 0x7FFF) << 13))
            target[k] = (word.view(np.float32) * _HALF_TO_SINGLE - means[k]) / deviations[k]


@kernel
def windows(x: np.ndarray, bounds: np.ndarray, size: int, stride: int) -> np.ndarray:
    """Put `size` rows, `stride` apart, side by side. Rows beyond a protein's ends are zero."""
    width = x.shape[1]
    out = np.empty((len(x), size * width), dtype=x.dtype)
    # Without a stride, a window is one run of memory.
    n_runs, run = (1, size) if stride == 1 else (size, 1)
    flat = x.reshape(-1)
    for protein in range(len(bounds) - 1):
        for i in range(bounds[protein], bounds[protein + 1]):
            for tap in range(n_runs):
                first = i + (tap - size // 2) * stride
                low, high = max(first, bounds[protein]), min(first + run, bounds[protein + 1])
                if high - low < run:
                    out[i, tap * width : (tap + run) * width] = 0
                source, target = flat[low * width :], out[i, (tap + low - first) * width :]
                for k in range((high - low) * width):
                    target[k] = source[k]
    return out


@kernel
def windows_back(gradient: np.ndarray, bounds: np.ndarray, size: int, stride: int) -> np.ndarray:
    width = gradient.shape[1] // size
    n_runs, run = (1, size) if stride == 1 else (size, 1)
    flat = np.zeros(len(gradient) * width, dtype=gradient.dtype)
    for protein in range(len(bounds) - 1):
        for i in range(bounds[protein], bounds[protein + 1]):
            for tap in range(n_runs):
                first = i + (tap - size // 2) * stride
                low, high = max(first, bounds[protein]), min(first + run, bounds[protein + 1])
                source, target = gradient[i, (tap + low - first) * width :], flat[low * width :]
                for k in range((high - low) * width):
                    target[k] += source[k]
    return flat.reshape(len(gradient), width)


@kernel
def product_by_protein(x: np.ndarray, bounds: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """``x @ matrix``, with each protein's rows rounded as they would be if it were alone."""
    out = np.empty((len(x), matrix.shape[1]), dtype=x.dtype)
    for protein in range(len(bounds) - 1):
        start, stop = bounds[protein], bounds[protein + 1]
        if stop > start:
            np.dot(x[start:stop], matrix, out[start:stop])
    return out


@kernel
def sum_by_protein(x: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(bounds) - 1, x.shape[1]), dtype=x.dtype)
    for protein in range(len(sums)):
        for i in range(bounds[protein], bounds[protein + 1]):
            for k in range(x.shape[1]):
                sums[protein, k] += x[i, k]
    return sums


@kernel
def add_by_protein(x: np.ndarray, bounds: np.ndarray, offsets: np.ndarray) -> None:
    for protein in range(len(offsets)):
        for i in range(bounds[protein], bounds[protein + 1]):
            for k in range(x.shape[1]):
                x[i, k] += offsets[protein, k]


@kernel
def sum_by_code(x: np.ndarray, codes: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(x)):
        for k in range(x.shape[1]):
            sums[codes[i], k] += x[i, k]


@vector_kernel
def normalise(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Scale each row to a root mean square of 1. Returns the factors too."""
    out, factors = np.empty_like(x), np.empty(len(x), dtype=x.dtype)
    for i in range(len(x)):
        squares = _ZERO
        for k in range(x.shape[1]):
            squares += x[i, k] * x[i, k]
        factors[i] = 1 / np.sqrt(squares / x.shape[1] + _EPSILON)
        factor = factors[i]
        for k in range(x.shape[1]):
            out[i, k] = x[i, k] * factor
    return out, factors


@vector_kernel
def normalise_back(gradient: np.ndarray, out: np.ndarray, factors: np.ndarray) -> np.ndarray:
    result = np.empty_like(gradient)
    for i in range(len(out)):
        along = _ZERO
        for k in range(out.shape[1]):
            along += gradient[i, k] * out[i, k]
        along, factor = along / np.float32(out.shape[1]), factors[i]
        for k in range(out.shape[1]):
            result[i, k] = (gradient[i, k] - along * out[i, k]) * factor
    return result


@kernel
def gate(x: np.ndarray, bounds: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The rectified first half of each row, times its second half, times its protein's `kept`."""
    half = x.shape[1] // 2
    out = np.empty((len(x), half), dtype=x.dtype)
    for protein in range(len(kept)):
        keep = kept[protein]
        for i in range(bounds[protein], bounds[protein + 1]):
            first, second, row = x[i, :half], x[i, half:], out[i]
            for k in range(half):
                row[k] = max(first[k], _ZERO) * second[k] * keep[k]
    return out


@kernel
def gate_back(
    gradient: np.ndarray, x: np.ndarray, bounds: np.ndarray, kept: np.ndarray
) -> np.ndarray:
    half = x.shape[1] // 2
    result = np.empty_like(x)
    for protein in range(len(kept)):
        keep = kept[protein]
        for i in range(bounds[protein], bounds[protein + 1]):
            first, second, row = x[i, :half], x[i, half:], gradient[i]
            to_first, to_second = result[i, :half], result[i, half:]
            for k in range(half):
                to_first[k] = row[k] * keep[k] * second[k] * np.float32(first[k] > 0)
            for k in range(half):
                to_second[k] = row[k] * keep[k] * max(first[k], _ZERO)
    return result


@kernel
def softmax(logits: np.ndarray) -> np.ndarray:
    out = np.empty_like(logits)
    for i in range(len(logits)):
        largest, total = logits[i, 0], _ZERO
        for k in range(1, logits.shape[1]):
            largest = max(largest, logits[i, k])
        for k in range(logits.shape[1]):
            # The floor keeps every probability above zero, so that its logarithm is finite.
            out[i, k] = np.exp(max(logits[i, k] - largest, np.float32(-60)))
            total += out[i, k]
        for k in range(logits.shape[1]):
            out[i, k] /= total
    return out


@kernel
def smooth(x: np.ndarray, bounds: np.ndarray, decay: np.ndarray, flip: bool) -> np.ndarray:
    """Running averages along each protein: half the columns forwards, half backwards."""
    out, half = np.empty_like(x), x.shape[1] // 2
    for protein in range(len(bounds) - 1):
        start, stop = bounds[protein], bounds[protein + 1]
        for side in range(2):
            average = np.zeros(half, dtype=x.dtype)
            for n in range(stop - start):
                i = start + n if (side == 0) != flip else stop - 1 - n
                source, target = x[i, side * half :], out[i, side * half :]
                for k in range(half):
                    average[k] += decay[k] * (source[k] - average[k])
                for k in range(half):
                    target[k] = average[k]
    return out


@kernel
def gather(x: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The rows of `x` at each row of `places`, side by side. A negative place gives zeros."""
    width = x.shape[1]
    out = np.zeros((len(places), places.shape[1] * width), dtype=x.dtype)
    for n in range(len(places)):
        for tap in range(places.shape[1]):
            if places[n, tap] >= 0:
                source, target = x[places[n, tap]], out[n, tap * width :]
                for k in range(width):
                    target[k] = source[k]
    return out


@kernel
def gather_back(gradient: np.ndarray, places: np.ndarray, n_rows: int) -> np.ndarray:
    width = gradient.shape[1] // places.shape[1]
    result = np.zeros((n_rows, width), dtype=gradient.dtype)
    for n in range(len(places)):
        for tap in range(places.shape[1]):
            if places[n, tap] >= 0:
                source, target = gradient[n, tap * width :], result[places[n, tap]]
                for k in range(width):
                    target[k] += source[k]
    return result


@kernel
def among_best(
    i: np.ndarray, j: np.ndarray, order: np.ndarray, length: int, count: int
) -> np.ndarray:
    """Which pairs, ranked by `order`, are among the `count` best of either of their residues."""
    kept, seen = np.zeros(len(i), dtype=np.bool_), np.zeros(length, dtype=np.int64)
    for n in order:
        kept[n] = min(seen[i[n]], seen[j[n]]) < count
        seen[i[n]] += 1
        seen[j[n]] += 1
    return kept
