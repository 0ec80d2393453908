"""The LibriSpeech recipe on a stand-in, and with it frozen rows, outside commands and shared work."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from standins import write_librispeech
from support import (
    ROOT,
    add_noise,
    compute_gvts_features,
    compute_kaldi_features,
    get_cli_error,
    list_completed_steps,
    read_results,
    run_cli_successfully,
    run_shell,
    write_script,
)

import gvts
from gvts.experiments.corpora import librispeech
from gvts.experiments.report.wer import align_words
from gvts.kaldi.text import read_transcripts

ROWS = """
title: t
layout: aurora4
rows:
- {name: MFCC, features: gvts compute-mfcc}
- {name: copied, audio: wav-copy, frozen: mfcc}
- {name: silenced, audio: "./silence.sh {in} {out}", frozen: MFCC}
- {name: PLP, features: compute-plp-feats --frame-shift=12}
- {name: gVTS1, features: gvts compensate --method=gvts1, model: --num-gauss=32, optional: true}
- {name: gVTS2, features: gvts compensate --method=gvts2, model: --num-gauss=32, frozen: gVTS1}
- {name: shipped, features: gvts compensate --output=mfcc --strength=1, frozen: MFCC}
"""


@pytest.fixture(scope="module")
def small_corpus(tmp_path_factory, speech):
    write_librispeech(directory := tmp_path_factory.mktemp("corpora"), speech)
    return directory


def format_shared_options(corpora):
    """With these, every recipe here finds the data and the alignments of the first."""
    back_end = "--leaves 150 --gaussians 900 --passes 6 --lm trigram --max-active 400"
    return f"--corpus {corpora} --corpora {corpora} --partial true --work work --nj 1 {back_end}"


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, small_corpus):
    directory = tmp_path_factory.mktemp("recipe")
    (directory / "rows.yaml").write_text(ROWS)
    write_script(directory / "silence.sh", '{ head -c 44 "$1"; tail -c +45 "$1" | tr -c "\\0" "\\0"; } >"$2"')
    line = (
        f"{ROOT}/run.sh librispeech {format_shared_options(small_corpus)} --experiment rows.yaml --lm-weights '12 16'"
    )
    return directory, line, run_shell(line, cwd=directory)


@pytest.fixture
def recipe(first_run, monkeypatch):
    """Its command line, and what that said. The test runs in its directory."""
    monkeypatch.chdir(first_run[0])
    return first_run[1:]


def test_recipe_runs_all_kinds_of_row(recipe):
    line, process = recipe
    assert "Rows: 6, each decoding 124 utterances. Acoustic models: 3" in process.stdout
    assert "is at the edge; widen --lm-weights" in process.stderr and "has seen this text: perplexity" in process.stdout

    rows = {name: [float(row[column]) for column in "ABCDR"] for name, row in read_results().items()}
    assert list(rows) == ["MFCC", "copied", "silenced", "PLP", "gVTS2", "shipped"]
    assert rows["copied"] == rows["MFCC"] and min(rows["silenced"]) > 80
    for name in ("MFCC", "PLP", "gVTS2"):
        assert rows[name][0] < min(50, rows[name][3])
    # A floor that a useless network would fail. It was not trained on this speech.
    assert sum(rows["shipped"][1:]) < 0.7 * sum(rows["MFCC"][1:]) and rows["shipped"][0] < rows["MFCC"][0] + 5

    assert {step.split("/")[1] for step in list_completed_steps(process.stdout) if step.endswith("/model")} == {
        "MFCC",
        "PLP",
        "gVTS1",
    }
    assert len(list(Path("work/shared").glob("clean-*"))) == 1
    # PLP has other frames, so it cannot start from the shared alignments.
    own_monophones = {path.parts[2] for path in Path("work/rows").glob("*/model/log/align.flat.1.log")}
    assert own_monophones == {"PLP"}

    assert not list_completed_steps(run_shell(f"{line} --rows MFCC,gVTS2 --test-set dev").stdout)
    assert read_results(test_set="dev").keys() == {"MFCC", "gVTS2"}

    for weight, lattices in ((18, False), (28, True)):
        directories = f"work/rows/MFCC/{{dev,model,graph}} at{weight}"
        run_shell(f"decode.sh --lattices false --search-weight 16 --lm-weights {weight} {directories}")
        assert Path(f"at{weight}/lat.1").exists() == lattices

    run_shell("model_input.sh work/rows/MFCC/dev/feats.scp deltas ark:dev.ark")
    actual = compute_gvts_features(
        "recipe", "compute-likes", "gmm-copy --binary=false work/rows/MFCC/model/final.mdl - |", "ark:dev.ark"
    )
    expected = compute_kaldi_features("gmm-compute-likes work/rows/MFCC/model/final.mdl ark:dev.ark")
    np.testing.assert_allclose(np.vstack([*actual.values()]), np.vstack([*expected.values()]), rtol=1e-4)


@pytest.mark.pytorch
def test_tdnn_back_end_beats_the_gmm(recipe):
    rows = "{name: multi, features: gvts compute-mfcc, train: multi3}"
    Path("tdnn.yaml").write_text(f"title: t\nlayout: aurora4\nrows: [{rows}]")
    process = run_shell(
        f"{recipe[0]} --experiment tdnn.yaml --back-end tdnn --tdnn-steps 200 --tdnn-width 96 --lm-weights 12"
    )
    assert "shared/train_clean/monophones" not in list_completed_steps(process.stdout)
    assert run_shell("feat-to-dim scp:work/tdnn/rows/multi/test/feats.scp -").stdout.strip() == "40"
    assert "skipped" not in process.stderr and Path("work/tdnn/rows/multi/model/final.tdnn").exists()
    neural = read_results("work/tdnn")
    run_shell(f"{recipe[0]} --experiment tdnn.yaml --lm-weights 12")
    assert float(neural["multi"]["Ave1"]) < float(read_results()["multi"]["Ave1"])

    # Simulating the audio of all those steps would take longer than training.
    Path("tdnn.yaml").write_text(Path("tdnn.yaml").read_text().replace("multi3", "simulated"))
    run_shell(f"{recipe[0]} --experiment tdnn.yaml --back-end tdnn --tdnn-steps 10 --tdnn-width 8 --stop-stage 3")
    keys = read_transcripts("work/tdnn/rows/multi/train_simulated/feats.scp")
    seconds = sum(float(duration) for (duration,) in read_transcripts("work/shared/train_clean/mfcc/utt2dur").values())
    copies = {key.rpartition("-")[2] for key in keys}
    assert copies == {f"copy{number + 1}" for number in range(len(copies))} and len(copies) > 1
    assert (len(copies) - 1) * seconds <= 10 * 77 < len(copies) * seconds  # A step takes 77 s of audio.
    assert Path("work/tdnn/rows/multi/model/final.tdnn").stat().st_size < 200000


def test_enhanced_audio_helps_the_online_decoder(recipe):
    row = "work/rows/MFCC"
    quiet = "ark:/dev/null"
    run_shell(
        f"""set -eo pipefail
        compute-cmvn-stats scp:{row}/train_clean/feats.scp cmvn
        model_input.sh {row}/dev/feats.scp deltas ark:dev.ark
        lattice-best-path --lm-scale=16 ark:{row}/decode_dev/lat.1 {quiet} ark:- | ali-to-post ark:- ark:posteriors
        gmm-basis-fmllr-accs {row}/model/final.mdl ark:dev.ark ark:posteriors statistics
        gmm-basis-fmllr-training {row}/model/final.mdl basis statistics
        grep -e -B- work/data/test/wav.scp >noisy.scp && awk '{{ print $1, $1 }}' noisy.scp >spk2utt"""
    )
    decoder = (
        f"online2-wav-gmm-latgen-faster --mfcc-config={ROOT}/conf/mfcc.conf --add-deltas --global-cmvn-stats=cmvn "
        f"--model={row}/model/final.mdl --fmllr-basis=basis --silence-phones=$(<work/lang/phones/silence.csl) "
        f"--acoustic-scale=0.07 --beam=11 --max-active=1500 --lattice-beam=1 {row}/graph/HCLG.fst ark:spk2utt"
    )
    words = {index: word for word, (index,) in read_transcripts(f"{row}/graph/words.txt").items()}
    references = read_transcripts("work/data/test/text")
    errors = []
    for audio in ("scp:noisy.scp", "ark,s,cs:gvts enhance --live scp:noisy.scp ark:- |"):
        run_shell(f"set -o pipefail; {decoder} '{audio}' ark:- | lattice-best-path --lm-scale=14 ark:- ark,t:best")
        hypotheses = read_transcripts("best")
        assert len(hypotheses) == 24
        errors.append(
            sum(align_words(references[key], [words[n] for n in numbers]).total for key, numbers in hypotheses.items())
        )
    assert errors[1] < 0.85 * errors[0]


@pytest.mark.pytorch
def test_enhancer_recipe_trains_a_network(recipe, small_corpus, held_out):
    Path("corpora").symlink_to(small_corpus)
    for directory in ("speechocean/WAVE/SPEAKER0001", "esc10/audio", "esc10/meta", "ir_library/Rooms/Residential"):
        Path("corpora", directory).mkdir(parents=True)
    bursts = np.random.default_rng(0).normal(0, 0.1, 48000) * np.where(np.arange(48000) % 4000 < 1400, 1, 0.003)
    for name, samples in {
        "speechocean/WAVE/SPEAKER0001/clean.WAV": bursts,
        "speechocean/WAVE/SPEAKER0001/noisy.WAV": add_noise(held_out[1]) / 32768,
        "esc10/audio/rain.wav": bursts,
        "ir_library/Rooms/Residential/hall.wav": bursts[:1400] * 0.99 ** np.arange(1400),
    }.items():
        soundfile.write(f"corpora/{name}", samples, 16000, format="WAV")
    Path("corpora/esc10/meta/esc50.csv").write_text("filename,category,esc10\nrain.wav,rain,True\nx.wav,pig,False\n")
    start = ROOT / "tests/data/format3.gvts"
    line = f"{ROOT}/run.sh enhancer {format_shared_options(small_corpus)}"
    line += " --sources 'speechocean esc10 ir_library' --steps 1"
    messages = run_shell(f"{line} --from {start}").stderr
    for source, keys in {
        "speechocean": ["SPEAKER0001-clean"],
        "esc10": ["rain-rain"],
        "ir_library": ["room-00"],
    }.items():
        assert list(read_transcripts(f"work/sources/{source}/{source}/wav.scp")) == keys
    assert (
        f"Done {len(read_transcripts('work/data/train_clean/text')) + 1} utterances" in messages
        and "teacher" in messages
    )
    model, snapshot = (gvts.CleanModel.load(f"work/enhancer/base.{name}") for name in ("gvts", "snapshots/step-1.gvts"))
    assert model.settings.alpha == 0.05 and not model.settings.gmn
    assert b"MatMulInteger" in model.network.graph and b"MatMulInteger" not in snapshot.network.graph
    first, second = gvts.CleanModel.load(start).network.graph, model.network.graph
    assert first != second and len(second) == pytest.approx(len(first), rel=0.1)


def test_speaker_and_room_splits_are_disjoint(small_corpus):
    run_cli_successfully(
        "recipe",
        "prepare",
        f"--corpus={small_corpus}/LibriSpeech",
        f"--corpora={small_corpus}",
        "--partial",
        "librispeech",
        "data",
    )
    speakers = []
    rooms = []
    for part in ("train_multi3", "dev", "test"):
        listed = read_transcripts(f"data/{part}/utt2spk")
        speakers.append({speaker for (speaker,) in listed.values()})
        rooms.append({key.split("-R-")[1].split("-")[0] for key in listed if "-R-" in key})
    assert speakers[1:] == [set(librispeech.HELD_OUT[part]) for part in ("dev", "test")]
    for parts in (speakers, rooms):
        assert all(parts) and len(set.union(*parts)) == sum(map(len, parts))
    groups = [group for _, group, *_ in read_transcripts("data/test/utt2condition").values()]
    assert [groups.count(group) for group in "ABCDR"] == [12, 24, 12, 24, 12]


def test_wrong_corpus_is_named(small_corpus):
    def get_error(corpus, *options):
        return get_cli_error(
            "recipe", "prepare", f"--corpus={corpus}", f"--corpora={small_corpus}", *options, "librispeech", "data"
        )

    assert "not train-clean-5's 1519" in get_error(small_corpus)
    assert "holds no train-clean-5" in get_error(small_corpus / "air")
    shutil.copytree(small_corpus / "LibriSpeech/train-clean-5", "fewer", ignore=shutil.ignore_patterns("669"))
    assert "lacks the held-out speakers 669" in get_error("fewer", "--partial")


def test_filter_command_output_is_resampled(wav_scp):
    soundfile.write("tone.flac", 0.25 * np.sin(2 * np.pi * 1000 * np.arange(48000) / 48000), 48000)
    write_script("replace.sh", 'echo chatter; cp tone.flac "$2"')
    run_shell(f"gvts recipe copy-audio '--through=./replace.sh {{in}} {{out}}' {wav_scp} ark:- >audio.ark")
    assert compute_kaldi_features("compute-fbank-feats ark:audio.ark")["u0"].shape == (98, 23)
    assert "status 1: false" in get_cli_error(
        "recipe", "copy-audio", "--through=false {in} {out}", wav_scp, "ark:audio.ark"
    )


def test_utterances_skipped_by_kaldi_are_named(samples):
    Path("data").mkdir()
    for rate in (8000, 16000):
        soundfile.write(f"{rate}.flac", samples, rate)
    for name in ("wav.scp", "text", "utt2spk"):
        Path("data", name).write_text("narrow 8000.flac\nwide 16000.flac\n")
    assert "skipped narrow" in run_shell("run_external_command.sh data out feats -- compute-mfcc-feats").stderr
    assert list(compute_kaldi_features("copy-feats scp:out/feats.scp")) == ["wide"]
