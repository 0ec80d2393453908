"""Training the network, and the graph that it is stored as. These need the extra `train`."""

# ruff: noqa: E402
import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import ROOT, add_noise, compute_distance, run_cli, run_cli_successfully, write_wav_scp

import gvts
from gvts.model.clean_model import load_shipped_model

torch = pytest.importorskip("torch")
onnx = pytest.importorskip("onnx")

from gvts.enhancers.network import ChunkedInference, StreamingInference
from gvts.model.network import Network
from gvts.training import graph, hardware, loop, optimisation, teacher_models
from gvts.training.batches import ANALYSIS
from gvts.training.data import TrainingData
from gvts.training.network import GainNetwork, convert_to_causal
from gvts.training.options import NetworkOptions

pytestmark = pytest.mark.pytorch

FAST_OPTIONS = "--num-gauss=4", "--num-iters=2", "--num-hours=0.04"


@pytest.fixture(autouse=True)
def reduce_model_sizes(monkeypatch):
    monkeypatch.setattr(teacher_models, "_COMPONENTS", 32)
    monkeypatch.setattr(teacher_models, "_GMM_FRAMES", 20000)
    monkeypatch.setattr(optimisation, "_WARM_UP_STEPS", 5)


@pytest.fixture
def clean(training):
    return write_wav_scp(dict(enumerate(training)), directory="clean")


def compute_feature_distance(held_out, degrade, model):
    pairs = (
        (
            gvts.compensate(degrade(x), 16000, model, output="fbank", strength=1, full_scale=32768),
            gvts.compute_fbank(x, 16000),
        )
        for x in held_out
    )
    return np.mean([compute_distance(*pair) for pair in pairs])


@pytest.mark.parametrize(
    ("name", "keep_floats"), [("base-1", False), ("fast-1", False), ("live-2", False), ("live-1", True)]
)
def test_graph_computes_what_pytorch_does(name, keep_floats, samples):
    """The shipped graph, and one made by a round trip, at lengths other than the one that they were traced with."""
    shipped = load_shipped_model(name).network
    tolerance = 1e-4 if keep_floats else 0.03
    network = graph.restore_network(shipped).eval()
    exported = graph.export_network(network, keep_floats)
    log_bands = gvts.compute_fbank(add_noise(samples), 16000, num_mel_bins=48)
    for stored, frames in product((shipped, exported), (2, 13, 140)):
        expected = network.compute_gains(torch.from_numpy(log_bands[None, :frames]))[0].detach().numpy()
        actual = np.vstack(
            (StreamingInference if stored.is_causal else ChunkedInference)(stored, 1).process(log_bands[:frames], True)
        )
        assert np.abs(actual - expected).mean() < tolerance * np.abs(expected).mean()
    assert not re.search(rb"network\.py|site-packages", stored.graph)


def test_conversion_keeps_what_a_causal_network_can_compute():
    """With a constant spectrum and floor, no pooling and no distant future, both kinds have the same inputs."""
    torch.manual_seed(0)
    source = GainNetwork(48, 8).eval().requires_grad_(False)
    log_bands = torch.randn(1, 60, 1, 48)
    source.output.weight.normal_()
    for block in source.blocks:
        block.pooled.weight[:] = block.pooled.bias[:] = 0
        if block.dilation > 1:
            block.taps.weight[:, 16:] = 0
    log_bands = torch.cat([log_bands, -log_bands], 2).flatten(1, 2)  # Each step has a mean of 0.
    actual, expected = (network.compute_gains(log_bands) for network in (convert_to_causal(source).eval(), source))
    assert expected.abs().mean() > 0.5
    torch.testing.assert_close(actual[:, 60:-8], expected[:, 60:-8], atol=1e-4, rtol=0)


def test_graph_cannot_open_another_file(samples):
    model = onnx.load_from_string(load_shipped_model().network.graph)
    onnx.save(model, "graph.onnx", save_as_external_data=True, location="secret")
    assert Path("secret").stat().st_size > 1e6
    network = Network(Path("graph.onnx").read_bytes(), ANALYSIS, 2)
    with pytest.raises(gvts.GvtsError, match="network is damaged"):
        network.compute_gains(gvts.compute_fbank(samples, 16000, num_mel_bins=48))
    with pytest.raises(gvts.GvtsError, match="another design"):
        graph.restore_network(network)


def test_network_trains_from_scratch(training, held_out):
    """Among the utterances are one of a single frame, one with digital silence, and one of nothing else."""
    speech = [*training, training[0][8000:8400], np.pad(training[0], 8000), np.zeros(8000, np.int16)]
    model = gvts.train(speech, 16000, num_gauss=4, num_iters=2, network_width=32, num_steps=60)
    plain = np.mean([compute_distance(*(gvts.compute_fbank(y, 16000) for y in (add_noise(x), x))) for x in held_out])
    assert compute_feature_distance(held_out, add_noise, model) < 0.95 * plain


def test_fine_tuning_uses_noise_rooms_and_alignments(clean, training, held_out, model_file):
    time = np.arange(80000) / 16000
    siren = np.sign(np.sin(2 * np.pi * (400 * time + 8 * np.sin(2 * np.pi * 3 * time))))
    Path("noises/street").mkdir(parents=True)
    soundfile.write("noises/street/Siren.WAV", 0.3 * siren, 16000, format="WAV")
    Path("noises/README").write_text("not audio")
    rooms = write_wav_scp({"echo": np.r_[0.5, np.zeros(900), 0.2]}, 48000, "rooms")
    states = ((gvts.compute_mfcc(samples, 16000)[:, 0] // 2).astype(int).clip(0) for samples in training[:40])
    Path("ali").write_text("".join(f"{key} {' '.join(map(str, row))}\n" for key, row in enumerate(states)))
    added = "--noise=noises", f"--rooms={rooms}", "--alignments=ark:cat ali |", f"--from={model_file}"
    messages = run_cli_successfully(
        "train", *FAST_OPTIONS, "--num-steps=20", "--num-batches=2", "--high-freq=-400", *added, clean, "tuned.gvts"
    )
    assert "teacher, step" in messages and re.search(r"step 20 of 20: .* left", messages)
    assert not Path("tuned.gvts.checkpoint").exists()

    def add_siren(samples):
        return samples + samples.std() * np.resize(siren, len(samples))

    before, after = (
        compute_feature_distance(held_out, add_siren, gvts.CleanModel.load(file)) for file in (model_file, "tuned.gvts")
    )
    assert after < 0.92 * before


def test_interrupted_run_resumes_to_the_same_weights(training, monkeypatch):
    monkeypatch.setattr(optimisation, "_STEPS_PER_REPORT", 2)
    data = TrainingData(0.04, 0)
    for samples in training:
        data.add_speech(samples, 16000)

    def train_weights(steps, threads, checkpoint=None, report=lambda _: None):
        torch.manual_seed(0)
        network = GainNetwork(48, 8)
        options = NetworkOptions(num_steps=steps, num_threads=threads, device="cpu")
        list(loop.Trainer(network, data.get_sources(), [], options, 0, 1.0).run(checkpoint, report))
        return torch.nn.utils.parameters_to_vector(network.parameters())

    def interrupt(text):
        if "step 2 of" in text:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_weights(4, 2, Path("checkpoint"), interrupt)
    with pytest.raises(gvts.GvtsError, match="other data or options"):
        train_weights(5, 2, Path("checkpoint"))
    interrupted = Path("checkpoint").read_bytes()
    messages = []
    expected = train_weights(4, 1)
    assert torch.equal(train_weights(4, 2, Path("checkpoint"), messages.append), expected)
    assert "at step 2" in messages[0]

    # The GPU's way of making batches, in worker processes and joined, gives the same result to rounding.
    Path("checkpoint").write_bytes(interrupted)
    monkeypatch.setattr(loop.Trainer, "_run_on_cpu", loop.Trainer._run_on_gpu)
    torch.testing.assert_close(train_weights(4, 2, Path("checkpoint")), expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "too few for the network"),
        ("--network-width=30", "multiple of 4"),
        ("--network-width=32 --from=base-1", "cannot go with --from"),
        (f"--from={ROOT}/tests/data/format2.gvts", "has no network"),
        ("--live --from=fast-1", "2 frames in a step for its latency, not 4"),
        ("--network-group=4", "needs --network-width"),
        ("--noise=absent", "cannot read absent"),
        ("--noise=empty", "empty holds no audio"),
        ("--rooms=silent.wav", "silent.wav: silent: an impulse response is silent"),
        ("--alignments=ark:wav.scp", "must be whole numbers"),
        ("--input=fbank --num-steps=5", "--num-steps is for the network, which needs audio"),
    ],
)
def test_invalid_usage_is_refused(options, cause, wav_scp):
    Path("empty").mkdir()
    soundfile.write("silent.wav", np.zeros(100), 16000)
    status, messages = run_cli("train", "--num-gauss=4", *options.split(), wav_scp, "out.gvts")
    assert status == 1 and cause in messages.splitlines()[-1] and not Path("out.gvts").exists()


def make_graph(*nodes, **constants):
    """A graph that is the identity, but for the mean of the last node's output."""
    helper = onnx.helper
    shape = [1, "steps", 2, 48]
    ending = (
        helper.make_node("ReduceMean", [nodes[-1].output[0]], ["mean"], keepdims=0),
        helper.make_node("Add", ["x", "mean"], ["y"]),
    )
    inputs, outputs = ([helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)] for name in "xy")
    initializers = [onnx.numpy_helper.from_array(np.array(value), name) for name, value in constants.items()]
    body = helper.make_graph([*nodes, *ending], "foreign", inputs, outputs, initializers)
    return helper.make_model(body, opset_imports=[helper.make_opsetid("", 20)], ir_version=10).SerializeToString()


def test_foreign_graph_cannot_loop_or_exhaust_memory():
    make_node = onnx.helper.make_node
    log_bands = np.zeros((10, 48), np.float32)
    assert not Network(make_graph(make_node("Relu", ["x"], ["z"])), ANALYSIS, 2).compute_gains(log_bands)[0].any()
    huge_padding = [0] * 7 + [10**8]
    for content, cause in (
        (make_graph(make_node("Loop", ["x"], ["z"])), "operator Loop"),
        (make_graph(make_node("Relu", ["x"], ["z"], domain="com.microsoft")), "operator Relu"),
        (make_graph(make_node("Pad", ["x", "pads"], ["z"]), pads=huge_padding), "[Aa]vailable memory"),
        (
            make_graph(
                make_node("Pad", ["one", "pads"], ["z"]), one=np.ones((1, 1, 1, 1), "f"), pads=[0] * 7 + [10**9]
            ),
            "[Aa]vailable memory",
        ),
        (make_graph(make_node("Relu", ["large"], ["z"]), large=np.ones((2048, 2048), "f")), "tensor of shape"),
    ):
        with pytest.raises(gvts.GvtsError, match=cause):
            Network(content, ANALYSIS, 2).compute_gains(log_bands)


@pytest.mark.parametrize(
    ("cpu", "expected"),
    [
        ({"cpu_name": "AMD EPYC", "avx512_bf16": True}, True),
        ({"cpu_name": "AMD EPYC", "avx512_bf16": False}, False),
        ({"cpu_name": "Intel Xeon", "avx512_bf16": True, "amx_bf16": False}, False),
        ({"cpu_name": "Intel Xeon", "avx512_bf16": True, "amx_bf16": True}, True),
    ],
)
def test_bfloat16_is_used_only_where_it_is_faster(cpu, expected, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: cpu)
    assert hardware.has_fast_bfloat16.__wrapped__(torch.device("cpu")) == expected


def test_muon_does_not_emulate_bfloat16(monkeypatch):
    monkeypatch.setattr(hardware, "has_fast_bfloat16", lambda _: False)
    matrix = torch.nn.Parameter(torch.zeros(8, 8))
    matrix.grad = torch.randn(8, 8, generator=torch.Generator().manual_seed(0))
    with hardware.disable_bfloat16_emulation(matrix.device), torch.profiler.profile(record_shapes=True) as profile:
        torch.optim.Muon([matrix]).step()
    dtypes = {dtype for event in profile.events() for dtype in event.input_dtypes}
    assert "float" in dtypes and "c10::BFloat16" not in dtypes
