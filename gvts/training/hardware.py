"""Where the network trains, and with which numbers."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from gvts.errors import require


def select_device(name: str = "auto") -> torch.device:
    require(name != "cuda" or torch.cuda.is_available(), "--device=cuda: PyTorch finds no GPU")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


@cache
def has_fast_bfloat16(device: torch.device) -> bool:
    """bfloat16 is faster than float32 with AMD's AVX-512 and Intel's AMX, and slower with Intel's AVX-512 alone."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    cpu = torch.cpu.get_capabilities()
    return bool(cpu.get("amx_bf16") or (cpu.get("avx512_bf16") and "AMD" in cpu.get("cpu_name", "")))


def enable_autocast(device: torch.device) -> AbstractContextManager[Any]:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device))


class _InFloat32(TorchFunctionMode):
    """Replaces bfloat16 by float32 wherever it is an argument."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        def replace_dtype(value: Any) -> Any:
            return torch.float32 if value is torch.bfloat16 else value

        return func(*map(replace_dtype, args), **{name: replace_dtype(value) for name, value in (kwargs or {}).items()})


def disable_bfloat16_emulation(device: torch.device) -> AbstractContextManager[Any]:
    """For PyTorch's Muon, which would work in bfloat16 on any hardware."""
    return nullcontext() if has_fast_bfloat16(device) else _InFloat32()


def configure_thread() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Tiny posteriors would slow the CPU many times over.
