"""The network's operations along time: non-causal for a whole utterance, and causal for a stream."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

LAG = 2  # Steps by which a live network's gains trail its input, which is how it looks ahead.
_FLOOR_OFFSETS = 1, 3, 9, 14  # Steps. Together they span about a second.
# Time constants of the running means, in steps
_MEMORY = 200
_FLOOR_MEMORY = 25


def compute_speech_mean(log_bands: Tensor, values: Tensor) -> Tensor:
    """The time average of `values`, shape (batch, 1, bands). Weighting by level discounts padding and pauses."""
    return torch.softmax(0.5 * log_bands.mean(2, keepdim=True), 1).mT @ values


def _compute_running_maximum(rows: Tensor) -> Tensor:
    steps = torch.arange(rows.shape[1], device=rows.device)
    for offset in _FLOOR_OFFSETS:
        before, after = (
            rows.index_select(1, (steps + shift).clamp(0, rows.shape[1] - 1)) for shift in (-offset, offset)
        )
        rows = torch.maximum(rows, torch.maximum(before, after))
    return rows


class NonCausalContext:
    """Rows are (batch, steps, units) throughout. Summaries have one step."""

    def compute_spectrum(self, log_bands: Tensor) -> Tensor:
        return compute_speech_mean(log_bands, log_bands)

    def compute_floor(self, log_bands: Tensor) -> Tensor:
        """A morphological opening. Unlike a running minimum, it does not drop next to a silence."""
        return _compute_running_maximum(-_compute_running_maximum(-log_bands))

    def stack_taps(self, rows: Tensor, offset: int) -> Tensor:
        padded = functional.pad(rows, (0, 0, offset, offset))
        return torch.cat([padded[:, : -2 * offset], rows, padded[:, 2 * offset :]], 2)

    def compute_summary(self, rows: Tensor, attention: Tensor) -> Tensor:
        """Each head of `attention` (batch, steps, heads) weights the mean of its own slice of the units."""
        batch_size, _, head_count = attention.shape
        means = (torch.softmax(attention.mT, 2) @ rows).reshape(batch_size, head_count**2, -1)
        return means[:, :: head_count + 1].reshape(batch_size, 1, -1)

    def delay_rows(self, rows: Tensor, steps: int) -> Tensor:
        """Align `rows` with the output of layers that look `steps` ahead."""
        return rows


class CausalContext(NonCausalContext):
    """The same from earlier steps alone. `next_state`, given to the next call, carries on where this one ends."""

    def __init__(self, state: Sequence[Tensor], sum_dtype: torch.dtype) -> None:
        """`sum_dtype` is that of the running means."""
        self._state = iter(state)
        self._sum_dtype = sum_dtype
        self.next_state: list[Tensor] = []

    def compute_spectrum(self, log_bands: Tensor) -> Tensor:
        weights = torch.exp(0.5 * log_bands.to(self._sum_dtype).mean(2, keepdim=True))
        return self._compute_running_mean(log_bands, weights, _MEMORY)

    def compute_floor(self, log_bands: Tensor) -> Tensor:
        return self._compute_running_mean(log_bands, torch.exp(-0.7 * log_bands.to(self._sum_dtype)), _FLOOR_MEMORY)

    def stack_taps(self, rows: Tensor, offset: int) -> Tensor:
        joined = self._prepend_state(2 * offset, rows)
        return torch.cat([joined[:, : -2 * offset], joined[:, offset:-offset], rows], 2)

    def compute_summary(self, rows: Tensor, attention: Tensor) -> Tensor:
        return self._compute_running_mean(rows, torch.sigmoid(attention.to(self._sum_dtype)) + 1e-4, _MEMORY)

    def delay_rows(self, rows: Tensor, steps: int) -> Tensor:
        return self._prepend_state(steps, rows)[:, :-steps] if steps else rows

    def _get_state(self, steps: int, template: Tensor) -> Tensor:
        state = next(self._state, None)
        return template.new_zeros(len(template), steps, *template.shape[2:]) if state is None else state

    def _prepend_state(self, steps: int, rows: Tensor) -> Tensor:
        joined = torch.cat([self._get_state(steps, rows), rows], 1)
        self.next_state.append(joined[:, -steps:])
        return joined

    def _compute_running_mean(self, rows: Tensor, weights: Tensor, time_constant: int) -> Tensor:
        """An exponential average by growing weights, which overflow after about 50 `time_constant`s in one call."""
        steps = torch.arange(1, rows.shape[1] + 1, dtype=self._sum_dtype, device=rows.device)
        growth = torch.exp(steps / time_constant)[:, None, None]
        padded = functional.pad(rows.unflatten(2, (weights.shape[2], -1)), (0, 1), value=1).to(self._sum_dtype)
        terms = padded * (weights[..., None] * growth)
        sums = self._get_state(1, terms) + terms.cumsum(1)
        self.next_state.append(sums[:, -1:] / growth[-1:])
        return (sums[..., :-1] / sums[..., -1:]).flatten(2).float()
