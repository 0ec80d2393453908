"""The network, defined once: log mel bands to a log gain for each. It is stored and run as an ONNX graph."""

from contextlib import nullcontext

import torch
from torch import Tensor, nn

from gvts.training.context import LAG, CausalContext, NonCausalContext
from gvts.training.hardware import enable_autocast
from gvts.training.options import GROUP

HEADS = 4
_DILATIONS = 1, 3, 9, 2, 6, 1


class Block(nn.Module):
    """A dilated convolution of three taps, optionally followed by attention pooling over time."""

    def __init__(self, width: int, dilation: int, pools: bool, lookahead: int) -> None:
        """In a causal network, the block's output trails its input by `lookahead` steps."""
        super().__init__()
        self.dilation = dilation
        self.pools = pools
        self.lookahead = lookahead
        self.norm = nn.LayerNorm(width)
        self.quantiser: nn.Module = nn.Identity()  # Export replaces it, with the linear layers that follow it.
        self.taps = nn.Linear(3 * width, width, bias=False)
        if pools:
            self.attention = nn.Linear(width, HEADS, bias=False)
            self.pooled = nn.Linear(width, width)

    def forward(self, hidden: Tensor, context: NonCausalContext) -> Tensor:
        active = self.norm(hidden).relu()
        hidden = context.delay_rows(hidden, self.lookahead)
        hidden = hidden + self.taps(context.stack_taps(self.quantiser(active), self.dilation))
        if self.pools:
            hidden = hidden + self.pooled(self.quantiser(context.compute_summary(active, self.attention(active))))
        return hidden


class GainNetwork(nn.Module):
    def __init__(self, bands: int, width: int, live: bool = False, group: int = GROUP, lookahead: int = 1) -> None:
        """A step has `group` frames. `lookahead` is that of the `LAG` blocks whose dilation is 1."""
        super().__init__()
        self.live = live
        self.group = group
        self.from_frames = nn.Linear(2 * group * bands, width, bias=False)
        self.from_spectrum = nn.Linear(bands, width)
        # A live summary is made anew at each step, which costs too much to do in every block.
        self.blocks = nn.ModuleList(
            Block(width, dilation, pools=not live or index % 2 == 1, lookahead=lookahead if dilation == 1 else 0)
            for index, dilation in enumerate(_DILATIONS)
        )
        self.norm = nn.LayerNorm(width)
        self.output = nn.Linear(width, 2 * group * bands)
        for start in (self.output.weight, self.output.bias):  # It starts by changing nothing.
            nn.init.zeros_(start)

    def forward(self, log_bands: Tensor, state: tuple[Tensor, ...] = ()) -> tuple[Tensor, ...]:
        """Log gains, and for a live network the `state` of its next call. The recording's level has no effect.

        Bands and gains are (batch, steps, group, bands).
        """
        # In float32 the sums would depend on a stream's chunk sizes, and quantisation would amplify the differences.
        sum_dtype = torch.float32 if self.training else torch.float64
        context = CausalContext(state, sum_dtype) if self.live else NonCausalContext()
        by_step = log_bands.mean(2)
        spectrum = context.compute_spectrum(by_step)
        centred = (log_bands - spectrum[:, :, None]) / 3
        level_above_floor = 2 * torch.tanh((log_bands - context.compute_floor(by_step)[:, :, None]) / 5) - 1
        with enable_autocast(log_bands.device) if self.training else nullcontext():
            hidden = self.from_frames(torch.cat([centred, level_above_floor], 3).flatten(2))
            hidden = hidden + self.from_spectrum((spectrum - spectrum.mean(2, keepdim=True)) / 3)
            for block in self.blocks:
                hidden = block(hidden, context)
            outputs = self.output(self.norm(hidden))
        outputs = outputs.float().unflatten(2, (self.group, 2, -1))
        shift, flattening = outputs[:, :, :, 0], outputs[:, :, :, 1]
        # The log gain is shift - flattening * (x - mean), so a slope of 1 flattens a band that contains only noise.
        log_gains = shift - flattening * context.delay_rows(centred, LAG)
        return log_gains, *(context.next_state if isinstance(context, CausalContext) else ())

    def compute_gains(self, log_bands: Tensor) -> Tensor:
        """In and out: (batch, frames, bands). A causal network repeats the last frame, as when a stream ends."""
        frame_count = log_bands.shape[1]
        lag = self.group * LAG if self.live else 0
        padded = torch.cat([log_bands, log_bands[:, -1:].expand(-1, lag + -frame_count % self.group, -1)], 1)
        return self(padded.unflatten(1, (-1, self.group)))[0].flatten(1, 2)[:, lag : lag + frame_count]

    def get_muon_parameters(self) -> list[nn.Parameter]:
        return [weights for name, weights in self.named_parameters() if "taps" in name or "from_frames" in name]


@torch.no_grad()
def convert_to_causal(source: GainNetwork) -> GainNetwork:
    """A start for training. A block that cannot look ahead shares its future tap between the other two."""
    network = GainNetwork(source.from_spectrum.in_features, source.from_spectrum.out_features, live=True)
    network.load_state_dict(source.state_dict(), strict=False)
    for block in network.blocks:
        if isinstance(block, Block) and not block.lookahead:
            past, present, future = block.taps.weight.chunk(3, 1)
            block.taps.weight.copy_(torch.cat([0 * past, past + future / 2, present + future / 2], 1))
    return network
