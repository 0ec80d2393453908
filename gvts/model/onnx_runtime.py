"""Loading a graph into ONNX Runtime, with limits on what it may open and allocate."""

import os
import sys
from functools import cache
from typing import Any

from gvts.errors import GvtsError

# Shared by all graphs and threads. One run of the widest network takes about 100 MB.
_MAX_ARENA_BYTES = 1 << 30
_MAX_FOLDED_BYTES = 1 << 24  # Constants are folded at load time, outside the arena.


@cache
def import_runtime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime as ort
    except ModuleNotFoundError:
        version = "{}.{}".format(*sys.version_info)
        raise GvtsError(
            f"the network needs ONNX Runtime, which is not installed for this Python {version} and has no build for "
            "3.15; install gvts on Python 3.14, as ./run.sh does in .venv, or use --method=gvts2"
        ) from None
    memory = ort.OrtMemoryInfo("Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT)
    ort.create_and_register_allocator(memory, ort.OrtArenaCfg({"max_mem": _MAX_ARENA_BYTES}))
    return ort


def create_session(graph: bytes) -> Any:
    ort = import_runtime()
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # It would keep a plan for each utterance length.
    for name, value in {
        "session.load_model_format": "ONNX",  # Its other format has a parser that `check_graph` does not cover.
        "session.use_env_allocators": 1,
        "session.disable_quant_qdq": 1,  # These rewrites would add nodes around each QuantizeLinear.
        "optimization.constant_folding_max_output_size_in_bytes": _MAX_FOLDED_BYTES,
        # A graph may name files that hold its weights. There are none under this path.
        "session.model_external_initializers_file_folder_path": os.devnull,
    }.items():
        options.add_session_config_entry(name, str(value))
    return ort.InferenceSession(graph, options, ["CPUExecutionProvider"], enable_fallback=False)
