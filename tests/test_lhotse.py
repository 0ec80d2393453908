"""The extractor, used as Lhotse's own are."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import add_noise, run_examples

import gvts

if not find_spec("lhotse"):  # If it is there but cannot load, that is a failure.
    pytest.skip("the lhotse extra is not installed", allow_module_level=True)

import lhotse

from gvts.lhotse import GvtsConfig, GvtsExtractor, enhanced

pytestmark = pytest.mark.pytorch


def test_documented_example_runs(samples):
    soundfile.write("noisy.wav", samples, 16000)
    scope = run_examples("Lhotse")
    actual = scope["features"]
    np.testing.assert_allclose(scope["audio"][0] * 32768, gvts.enhance(samples, 16000), atol=1)
    expected = gvts.compensate(samples, 16000, snip_edges=False, **scope["bands"])
    np.testing.assert_allclose(actual, np.maximum(expected - np.log(32768**2), np.log(2**-23)), atol=1e-3)


def test_documented_example_gives_lhotses_fbank_at_strength_zero(samples):
    soundfile.write("noisy.wav", np.pad(add_noise(samples), 1600), 16000)
    scope = run_examples("Lhotse")
    actual = scope["cut"].compute_features(GvtsExtractor(GvtsConfig(options={**scope["bands"], "strength": 0})))
    np.testing.assert_allclose(actual, scope["cut"].compute_features(lhotse.Fbank()), atol=0.01)


def test_enhanced_recording_survives_its_manifest(samples):
    soundfile.write("noisy.wav", add_noise(samples) / 32768, 16000)
    plain = lhotse.Recording.from_file("noisy.wav")
    stored = lhotse.Recording.from_dict(enhanced(plain, max_reduction=30, strength=0.5).to_dict())
    part = {"offset": 0.25, "duration": 1.0}
    expected = gvts.enhance(plain.load_audio(**part)[0], 16000, max_reduction=30, strength=0.5)
    np.testing.assert_array_equal(stored.load_audio(**part)[0], expected)


def test_enhancement_keeps_its_rate_before_resampling(samples):
    soundfile.write("noisy.wav", add_noise(samples), 16000)
    recording = enhanced(lhotse.Recording.from_file("noisy.wav"))
    soundfile.write("enhanced.wav", recording.load_audio()[0], 16000, "FLOAT")
    expected = lhotse.Recording.from_file("enhanced.wav").resample(8000).load_audio()
    np.testing.assert_allclose(recording.resample(8000).load_audio(), expected, atol=1e-5)


def test_transform_that_was_stored_without_a_rate_opens(samples):
    transform = lhotse.augmentation.AudioTransform.from_dict({"name": "GvtsEnhance", "kwargs": {"model": ""}})
    np.testing.assert_array_equal(transform(samples[None], 16000)[0], gvts.enhance(samples, 16000))


def test_misspelt_option_is_refused(model_file):
    with pytest.raises(gvts.GvtsError, match="unknown option ouput"):
        GvtsExtractor(GvtsConfig(model_file, {"ouput": "fbank"}))


def test_path_as_the_model_survives_yaml(model_file):
    GvtsExtractor(GvtsConfig(Path(model_file), {"output": "fbank"})).to_yaml("saved.yaml")
    assert lhotse.FeatureExtractor.from_yaml("saved.yaml").feature_dim(16000) == 23


def test_filter_banks_have_lhotses_scale(model_file, samples):
    audio = (samples / 32768).astype(np.float32)
    reference = lhotse.Fbank(lhotse.FbankConfig(num_filters=23, high_freq=0)).extract(audio, 16000)
    options = {"output": "fbank", "method": "gvts1"}
    logs, powers = (
        GvtsExtractor(GvtsConfig(model_file, {**options, "use_log_fbank": log})).extract(audio, 16000)
        for log in (True, False)
    )
    assert abs(np.median((logs - reference)[reference > np.median(reference)])) < 0.1
    np.testing.assert_allclose(np.log(powers), logs, atol=1e-4)


@pytest.mark.parametrize("output", ["gmfcc", "fbank"])
def test_stored_cuts_pad_and_append_without_the_model(output, model, held_out):
    model.save("elsewhere.gvts")
    extractor = GvtsExtractor(GvtsConfig("elsewhere.gvts", {"output": output}))
    cuts = []
    with lhotse.NumpyFilesWriter("stored") as storage:
        for index, samples in enumerate(held_out[:2]):
            soundfile.write(f"{index}.wav", samples[:24000], 16000)
            cut = lhotse.Recording.from_file(f"{index}.wav").to_cut()
            cuts.append(cut.compute_and_store_features(extractor, storage))
    Path("elsewhere.gvts").unlink()
    first, second = (cut.load_features() for cut in cuts)
    np.testing.assert_array_equal(cuts[0].append(cuts[1]).load_features(), np.vstack([first, second]))
    left, right = (cuts[0].pad(2, direction=side).load_features() for side in ("left", "right"))
    np.testing.assert_allclose(left, np.roll(right, 50, axis=0), rtol=1e-6)
    with pytest.raises(ValueError, match="cannot be mixed"):
        cuts[0].mix(cuts[1], snr=10).load_features()


def test_padding_of_a_collated_batch_does_not_change_the_features(samples):
    for name, length in (("long", 24000), ("short", 12000)):
        soundfile.write(f"{name}.wav", add_noise(samples)[:length] / 32768, 16000)
    cuts = lhotse.CutSet.from_cuts(lhotse.Recording.from_file(f"{name}.wav").to_cut() for name in ("long", "short"))
    extractor = GvtsExtractor()
    stored = cuts.compute_and_store_features_batch(
        extractor, "stored", num_workers=0, collate=True, storage_type=lhotse.NumpyFilesWriter
    )
    for cut in stored:
        np.testing.assert_allclose(cut.load_features(), extractor.extract(cut.load_audio(), 16000), atol=1e-4)
