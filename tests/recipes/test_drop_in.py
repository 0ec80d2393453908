"""make_gmfcc.sh in a user's recipe directory, and the job launchers."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import (
    ROOT,
    assert_tables_close,
    compute_gvts_features,
    compute_kaldi_features,
    run_shell,
    write_script,
    write_wav_scp,
)

DROP_IN = f"{ROOT}/local/make_gmfcc.sh"


@pytest.fixture
def data(held_out):
    return write_wav_scp({f"u{index}": samples for index, samples in enumerate(held_out)}, directory="data/test")


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    if not os.environ.get("GVTS_TEST_SLURM"):
        pytest.skip("GVTS_TEST_SLURM is not set")
    directory = tmp_path_factory.mktemp("slurm")
    with subprocess.Popen([ROOT / "tests/one_node_slurm.sh", directory], stdout=subprocess.PIPE, text=True) as cluster:
        assert cluster.stdout.readline() == "ready\n"
        os.environ["SLURM_CONF"] = str(directory / "slurm.conf")
        yield "gvts-slurm.sh --mem 500M --max-jobs-run=2"
        cluster.terminate()


@pytest.fixture(params=["local", "slurm"])
def launcher(request):
    return request.getfixturevalue("slurm") if request.param == "slurm" else "gvts-run.sh"


def load_features():
    return compute_kaldi_features("copy-feats scp:data/test/feats.scp")


def test_features_do_not_depend_on_the_jobs(launcher, data, model_file):
    expected = compute_gvts_features("compensate", model_file, data)
    for jobs in (1, 3, 20):
        run_shell(
            f"{DROP_IN} --nj {jobs} --cmd '{launcher}' --compress false --model {model_file} data/test exp/log mfcc"
        )
        assert_tables_close(load_features(), expected)


def test_failed_job_fails_the_stage_and_names_its_log(launcher, data):
    run_shell(f"{DROP_IN} --nj 2 data/test")
    before = Path("data/test/feats.scp").read_text()
    Path("data/test/u5.wav").unlink()
    process = run_shell(f"{DROP_IN} --nj 2 --cmd '{launcher}' data/test", check=False)
    assert process.returncode and "u5: cannot read" in process.stderr and "log/make_gmfcc_test.2.log" in process.stderr
    assert Path("data/test/feats.scp").read_text() == before and len(load_features()) == 8
    assert len(list(Path("data/test/data").iterdir())) == 1


def test_config_and_segments_give_the_side_tables(data):
    Path("conf").mkdir()
    Path("conf/mfcc.conf").write_text("--frame-shift=20\n--num-ceps=10\n")
    Path("data/test/segments").write_bytes(b"\xef\xbb\xbfa u3 0 1\r\n\r\nb u0 0.25 0.75\r\nc u3 1 1.01\r\n")
    assert "skipped c" in run_shell(f"{DROP_IN} --nj 2 data/test").stderr
    assert {key: matrix.shape for key, matrix in load_features().items()} == {"a": (49, 10), "b": (24, 10)}
    tables = [Path("data/test", name).read_text() for name in ("utt2num_frames", "utt2dur", "frame_shift")]
    assert tables == ["a 49\nb 24\n", "a 1\nb 0.5\n", "0.02\n"]
    assert b"\0BCM " in next(Path("data/test/data").rglob("feats.1.ark")).read_bytes()


def test_pitch_is_appended_as_kaldi_does(data):
    Path("pitch.conf").write_text("--min-f0=60\n")
    Path("post.conf").write_text("--delta-pitch-noise-stddev=0\n")
    options = "--nj 2 --compress false --pitch-config pitch.conf --pitch-postprocess-config post.conf"
    run_shell(f"{DROP_IN} --output mfcc {options} data/test")
    compute_gvts_features("compensate", "--output=mfcc", data)
    pitch = f"compute-kaldi-pitch-feats --config=pitch.conf {data} ark:- |"
    pitch += "process-kaldi-pitch-feats --config=post.conf ark:- ark:- |"
    assert_tables_close(
        load_features(), compute_kaldi_features(f"paste-feats --length-tolerance=2 ark:ours.ark 'ark:{pitch}'")
    )
    assert compute_kaldi_features("copy-matrix scp:data/test/cmvn.scp")["u0"].shape == (2, 17)


def test_speakers_pitch_and_skipped_utterances_do_not_depend_on_the_jobs(held_out):
    """With four jobs, one has only the missing recording. The speakers' utterances alternate."""
    stereo = {f"u{index}": np.column_stack([samples[::-1], samples]) for index, samples in enumerate(held_out[:5])}
    write_wav_scp(stereo, directory="data/test")
    Path("data/test/u4.wav").unlink()
    Path("spk2utt").write_text("a u0 u2\nb u1 u3\nc u4\n", "utf-8-sig", newline="\r\n")
    Path("stereo.conf").write_text("--Channel=1  # The talker\n", "utf-8-sig", newline="\r\n")
    Path("pitch.conf").touch()
    options = "--skip-bad true --compress false --mfcc-config stereo.conf --pitch-config pitch.conf data/test"
    features = []
    for job_count in (1, 4):
        run_shell(
            f"{DROP_IN} --nj {job_count} --front-end 'gvts compensate --method=gvts2 --spk2utt=ark:spk2utt' {options}"
        )
        features.append(load_features())
    assert_tables_close(*features)
    pitch = "compute-kaldi-pitch-feats scp:mono/wav.scp ark:- | process-kaldi-pitch-feats ark:-"
    write_wav_scp({key: stereo[key][:, 1] for key in features[0]}, directory="mono")
    for key, expected in compute_kaldi_features(pitch).items():
        np.testing.assert_array_equal(features[0][key][:, 13:], expected[: len(features[0][key])])


def test_backup_stays_readable_and_statistics_are_replaced(data):
    run_shell(f"{DROP_IN} --nj 2 data/test")
    first = load_features()
    Path("data/test/cmvn.scp").touch()
    run_shell(f"{DROP_IN} --nj 2 --front-end 'gvts compute-mfcc' data/test")
    assert_tables_close(compute_kaldi_features("copy-feats scp:data/test/.backup/feats.scp"), first)
    assert not np.allclose(load_features()["u0"], first["u0"]) and Path("data/test/cmvn.scp").read_text()


@pytest.mark.parametrize(
    ("options", "expected"),
    [("--strength 1", "trained on gMFCCs"), ("--front-end 'gvts compensate --output=fbank'", "Kaldi's FBANK features")],
)
def test_first_line_names_the_acoustic_model(options, expected, data):
    assert expected in run_shell(f"{DROP_IN} --nj 1 {options} data/test 2>&1").stdout.splitlines()[0]


def test_spaces_work_and_ids_stay_text(samples):
    write_wav_scp({"$(touch${IFS}sprung)": samples, "`id`;*": samples}, directory="my data/set 1")
    run_shell(f"{DROP_IN} --nj 2 'my data/set 1' 'my logs' 'my feats'")
    assert len(compute_kaldi_features("copy-feats 'scp:my data/set 1/feats.scp'")) == 2 and not Path("sprung").exists()
    process = run_shell(f"{DROP_IN} --nj 2 'my data/set 1' '$(touch sprung)'", check=False)
    assert "cannot use" in process.stderr and not Path("sprung").exists()


def test_duplicate_id_across_jobs_is_refused(data):
    with open("data/test/wav.scp", "a") as listed:
        listed.write("u0 data/test/u1.wav\n")
    assert "duplicate id u0" in run_shell(f"{DROP_IN} --nj 2 data/test", check=False).stderr
    assert not Path("data/test/feats.scp").exists()


def test_launchers_follow_kaldis_convention(launcher):
    run_shell(rf"{ROOT}/local/{launcher} JOB=2:3 log/a.JOB.log echo 'two  words' JOB \| tr a-z A-Z \> out.JOB")
    assert {path.name: path.read_text() for path in Path().glob("out.*")} == {
        "out.2": "TWO  WORDS 2\n",
        "out.3": "TWO  WORDS 3\n",
    }
    assert run_shell(rf"{ROOT}/local/{launcher} log/b.log false \| true", check=False).returncode


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_jobs_run_in_parallel_despite_omp_num_threads():
    os.mkfifo("meeting")
    barrier = r"if \(\(JOB==1\)\)\; then timeout 20 cat meeting\; else timeout 20 cp /dev/null meeting\; fi"
    process = run_shell(f"OMP_NUM_THREADS=1 {ROOT}/local/gvts-run.sh JOB=1:2 log.JOB {barrier}", check=False)
    assert process.returncode == 0, process.stderr


@pytest.mark.parametrize("options", ["--max-jobs-run=2", "--max-jobs-run 2 -V", "--mem=2G -pe smp 2", "--exclusive"])
def test_launcher_accepts_every_option_syntax(options, data):
    run_shell(f"{DROP_IN} --nj 4 --cmd 'gvts-run.sh {options}' data/test")
    assert len(load_features()) == 8


def test_slurm_options_reach_sbatch():
    write_script("bin/sbatch", 'echo "$@"')
    options = "--partition=short --mem 2G --num-threads=3 --max-jobs-run=2 --exclusive"
    requested = run_shell(f"PATH=bin:$PATH {ROOT}/local/gvts-slurm.sh {options} JOB=1:4 log/JOB true").stdout
    assert "--array 1-4%2 " in requested
    assert requested.endswith("--partition=short --mem-per-cpu 2G --cpus-per-task 3 --exclusive\n")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--gpu 1", "--gres=gpu:1"),
        ("--gpu 0", ""),
        ("--config slurm.conf --mem 2G", "--account=lab --mem=2G -p cpu"),
        ("--gpu 2 --config slurm.conf", "--account=lab -p gpu --gpus=2"),
    ],
)
def test_kaldi_options_are_translated_for_sbatch(options, expected):
    write_script("bin/sbatch", 'echo "$@"')
    lines = "# Ours", "command sbatch --account=lab", "option mem=* --mem=$0", "default gpu=0", "option gpu=0 -p cpu"
    Path("slurm.conf").write_text("\r\n".join([*lines, "option gpu=* -p gpu --gpus=$0 # any"]), "utf-8-sig")
    arguments = run_shell(f"PATH=bin:$PATH {ROOT}/local/gvts-slurm.sh {options} log/one true").stdout
    assert arguments.partition("--open-mode append")[2].strip() == expected


def test_jobs_find_gvts_after_their_path_is_replaced(data):
    write_script("queue.sh", f'PATH={os.defpath} exec {ROOT}/local/gvts-run.sh "$@"')
    run_shell(f"PATH='/a b (c)':$PATH {DROP_IN} --nj 2 --cmd ./queue.sh data/test")
    assert len(load_features()) == 8


def test_queued_job_of_a_killed_run_does_nothing(data):
    """The first launcher only saves its job, and the second runs that job after its own."""
    write_script("queue.sh", """printf '%q ' gvts-run.sh "$@" >queued_job; kill -KILL $PPID""")
    write_script("late.sh", 'gvts-run.sh "$@" && ! bash queued_job')
    assert run_shell(
        f"{DROP_IN} --nj 1 --compress false --cmd ./queue.sh --alpha 0.2 data/test", check=False
    ).returncode
    (killed_run,) = Path("data/test/data").iterdir()
    shutil.rmtree(killed_run)
    run_shell(f"{DROP_IN} --nj 1 --compress false --cmd ./late.sh data/test")
    assert_tables_close(load_features(), compute_gvts_features("compute-gmfcc", data))
    assert not killed_run.exists()


def test_marker_files_may_appear_late(data):
    write_script("nfs.sh", 'gvts-run.sh "$@"; mv "$5/1" hidden; (sleep 0.5; mv hidden "$5/1") &')
    run_shell(f"{DROP_IN} --nj 1 --cmd ./nfs.sh data/test")
    assert len(load_features()) == 8


def test_slurm_reads_kaldis_default_config_file():
    write_script("bin/sbatch", 'echo "$@"')
    write_script("conf/slurm.conf", "command sbatch --account=lab")
    assert run_shell(f"PATH=bin:$PATH {ROOT}/local/gvts-slurm.sh log/one true").stdout.endswith("--account=lab\n")


def test_launcher_that_runs_too_few_jobs_fails_the_stage(data):
    write_script("bin/sleep", "true")
    write_script("lazy.sh", 'gvts-run.sh JOB=1 "${@:2}"')
    process = run_shell(f"PATH=bin:$PATH {DROP_IN} --nj 4 --cmd ./lazy.sh data/test", check=False)
    assert process.returncode and "did not finish the job of data/test/log/make_gmfcc_test.2.log" in process.stderr
    assert not Path("data/test/feats.scp").exists()


def test_front_end_that_drops_utterances_fails_the_stage(data):
    write_script("lossy.sh", 'gvts compute-mfcc "${@:1:$#-2}" "scp:grep -v u5 data/test/wav.scp |" "${@: -1}"')
    process = run_shell(f"{DROP_IN} --nj 1 --front-end ./lossy.sh data/test", check=False)
    assert process.returncode and "1 utterances were neither written nor skipped, such as u5" in process.stderr
    assert not Path("data/test/feats.scp").exists()


def test_path_sh_finds_the_launcher(data):
    write_script("utils/launch.pl", 'gvts-run.sh "$@"')
    Path("path.sh").write_text("export PATH=$PWD/utils:$NOT_SET:/usr/bin:/bin\n[ -f absent.sh ] && . absent.sh\n")
    run_shell(f"{DROP_IN} --nj 2 --cmd launch.pl data/test")
    assert len(load_features()) == 8


@pytest.mark.skipif(not os.environ.get("GVTS_KALDI_EGS"), reason="GVTS_KALDI_EGS is not set")
def test_kaldi_run_pl_launches_the_jobs(data):
    Path("utils").symlink_to(Path(os.environ["GVTS_KALDI_EGS"], "wsj/s5/utils"))
    Path("path.sh").write_text("export PATH=$PWD/utils:$PATH\n")
    run_shell(f"{DROP_IN} --nj 3 --cmd 'run.pl --mem 2G' --compress false data/test exp/log mfcc")
    assert_tables_close(load_features(), compute_gvts_features("compute-gmfcc", data))
    Path("data/test/u5.wav").unlink()
    assert "cannot use u5" in run_shell(f"{DROP_IN} --nj 2 --cmd run.pl data/test", check=False).stderr


def test_archives_are_spread_over_storage(data):
    Path("mfcc/storage").mkdir(parents=True)
    for disk in "12":
        Path(f"disk{disk}").mkdir()
        Path("mfcc/storage", disk).symlink_to(Path(f"disk{disk}").absolute())
    run_shell(f"{DROP_IN} --nj 4 data/test log mfcc")
    Path("data/test/u7.wav").unlink()
    assert run_shell(f"{DROP_IN} --nj 4 data/test log mfcc", check=False).returncode
    assert len(load_features()) == 8 and [len(os.listdir(f"disk{disk}")) for disk in "12"] == [2, 2]


def test_all_bad_segments_are_named_at_once_and_may_be_skipped(data):
    lines = "a u0 0 1", "b u0 90 91", "c u1 1 0.5", "d u1 0 1", "e u9 0 1", "f u2 0,5 1"
    Path("data/test/segments").write_text("\n".join(lines))
    process = run_shell(f"{DROP_IN} --nj 2 data/test", check=False)
    assert process.returncode and re.findall(r"cannot use (\w)", process.stderr) == list("bcef")
    assert "--skip-bad true" in process.stderr
    assert re.findall(r"skipped (\w):", run_shell(f"{DROP_IN} --nj 2 --skip-bad true data/test").stderr) == list("bcef")
    assert list(load_features()) == ["a", "d"]


def test_job_warnings_are_repeated(samples):
    write_wav_scp({f"u{index}": np.column_stack([samples, samples]) for index in range(12)}, directory="data")
    errors = run_shell(f"{DROP_IN} --nj 2 data").stderr
    assert "warning: u0: 2 channels" in errors and "2 more warnings" in errors
