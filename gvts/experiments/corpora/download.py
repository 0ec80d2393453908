"""Fetch the open corpora, and check what arrived."""

import hashlib
import os
import subprocess
import tarfile
import tempfile
import urllib.request
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gvts.errors import GvtsError, require
from gvts.experiments.corpora import sig, training_audio
from gvts.experiments.corpora.array_rooms import OFFICE_FILES
from gvts.experiments.corpora.noises import BERLIN_FILES
from gvts.experiments.corpora.rooms import AIR_FILES

_NOTICES = "LICENSE*", "License*", "README*", "*/LICENSE*", "*/license*"
_TIMEOUT_SECONDS = 60


class Source(NamedTuple):
    url: str
    commit: str  # Empty if the URL is that of a tar archive.
    patterns: tuple[str, ...]  # The files that we use. Licences come too, but are not checked.
    sha256: str


SOURCES = {
    "an4": Source(
        "https://github.com/cmusphinx/an4",
        "b567d132f43304e70a2b2eca6077f22255311812",
        ("wav/*/*/*.wav", "etc/an4.dic", "etc/an4.lm", "etc/an4_t*.fileids", "etc/an4_t*.transcription"),
        "373ea352b9bc8b16f14388b6f9540825133b961badb7ac93bbd83df747ddf1bf",
    ),
    "fsdd": Source(
        "https://github.com/Jakobovski/free-spoken-digit-dataset",
        "26eb9aaf76e81b692f806f9140c2d2777410d7a1",
        ("recordings/*.wav",),
        "4002365f6368cc1ce7a82f458466ae62be97fd2fb750b39c1a11fc0dbc436eaf",
    ),
    "berlin_noise": Source(
        "https://github.com/thomasrosen/berlin_noise",
        "b3caa8c2d6b5851aac07e8f9096a16ff6a7472b0",
        tuple(f"audio/{file}" for file in BERLIN_FILES.values()),
        "9085afbbef81b90d729bf443e4154a690481605dd4c2228f2da3eab14e8d0965",
    ),
    "air": Source(
        "https://github.com/ShotaroUeji/creating_sofa_air",
        "5c08d22238f6842091b63d9593d52853a4b4e47f",
        tuple(f"data/{file}" for files in AIR_FILES.values() for file in files.values()),
        "6e420e12dc8306bb3bb829b4223f64d86764c45478cff83f9da0c2eb3081054a",
    ),
    "speechocean": Source(
        "https://github.com/jimbozhang/speechocean762",
        "613968e3b0b789fc33936fb5eba1973176ba7d11",
        ("WAVE/*/*.WAV",),
        "134bb38eb085e42c9dd332301d14dc60bc5aa23dadfcb9ed3100b5466da5cfca",
    ),
    "voicebank": Source(
        "https://github.com/dharvpat/Denoising-AutoEncoder",
        "eef13bd2d480d4562ce499545717eecb56eedb22",
        ("clean_trainset_28spk_wav/*.wav",),
        "45e0dbaa12f20a3739e3ad7e9784e7378b03029903165ef5a819c24a812b73fa",
    ),
    "common_voice": Source(
        "https://github.com/creativepurus/Accent_Classification",
        "280476550cfc3113650d1933f73c58438d8b3135",
        ("Data/validated.tsv", "Data/clips/*.mp3"),
        "fb2c393cc9190a9b5260f2cc933cfc7f3080739a844554d55cf40e56d950ff88",
    ),
    "common_voice_languages": Source(
        "https://github.com/omnilingo/rsample-100-cv-corpus-6.1-2020-12-11",
        "6785f863fec9770151abfe50a5e3e3787fd20ba2",
        ("*/validated.tsv", "*/clips/*.mp3"),
        "25c9d9c5ee03aa22b15d90645f379e7305b28e0fc8f71f6c10df48a79a1c394b",
    ),
    "esc10": Source(
        "https://github.com/karolpiczak/ESC-50",
        "33c8ce9eb2cf0b1c2f8bcf322eb349b6be34dbb6",
        ("meta/esc50.csv", *(f"audio/*-{target}.wav" for target in (0, 1, 10, 11, 12, 20, 21, 38, 40, 41))),
        "ceff6f2db6fcb83eb34d19df014df23a4e1744b59d6a5263ab8c955880769647",
    ),
    "ir_library": Source(
        "https://github.com/itsmusician/IR-Library",
        "07cbb6f8779a4a448d02355c355f0cef8916b78d",
        training_audio.ROOM_PATTERNS,
        "bb7f4e4b56be90910923907db595d8e9acb8b1ca89907de5f014047401574e7a",
    ),
    "dirha": Source(
        "https://github.com/SHINE-FBK/DIRHA_English_wsj",
        "f3e329719ba8918f9c794286ca6d5368f59e47ca",
        ("Training_IRs/*/LA?.mat", "Training_IRs/*/LD[01]?.mat"),
        "d1f0ec05646b35f21d23f0e0e14fc2c003cd0808d4444caeef701fb241fec3a8",
    ),
    "rs_mnmf": Source(
        "https://github.com/polimi-ispl/rs-mnmf",
        "848a186ba89988554cb07c050eda605df8ca9d07",
        OFFICE_FILES,
        "8033d5e2b99b62526900531c8099d50805671416844ca8d11c76dd5a5dd6e79f",
    ),
    "sig": Source(
        "https://github.com/microsoft/SIG-Challenge",
        "bf4525153b6ed998f19d9e79ff1fd00f55dec42b",
        (f"{sig.AUDIO_DIRECTORY}/*.wav", f"{sig.TRANSCRIPT_DIRECTORY}/*.txt"),
        "780689f16ef354d46c0b23028835af9a274bc291092f1f7bab9579efc39969c1",
    ),
    "librispeech": Source(
        "https://www.openslr.org/resources/31/train-clean-5.tar.gz",
        "",
        ("LibriSpeech/train-clean-5/*/*/*.flac", "LibriSpeech/train-clean-5/*/*/*.trans.txt"),
        "8a6f21f8d209dc870ba4584c13ad44d23bebee7fe9fa751e89f93cc296f00fac",
    ),
}


def compute_content_digest(directory: Path, patterns: tuple[str, ...]) -> str:
    digest = hashlib.sha256()
    paths = [path for pattern in patterns for path in directory.glob(pattern)]
    for name in sorted(path.relative_to(directory).as_posix() for path in paths):
        digest.update(name.encode() + hashlib.sha256((directory / name).read_bytes()).digest())
    return digest.hexdigest()


def download(source: Source, directory: Path) -> None:
    """`directory` appears only once its content is right."""
    if directory.exists():
        is_pinned = compute_content_digest(directory, source.patterns) == source.sha256
        require(is_pinned, f"{directory} is not the pinned content; move it away and run again")
        return
    directory.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=directory.parent) as scratch:
        temporary_path = Path(scratch, "content")
        temporary_path.mkdir()
        (_check_out_commit if source.commit else _unpack_archive)(source, temporary_path)
        is_pinned = compute_content_digest(temporary_path, source.patterns) == source.sha256
        require(is_pinned, f"{source.url} gave the wrong content")
        if not directory.exists():  # Another job may have been quicker.
            temporary_path.rename(directory)


def _check_out_commit(source: Source, directory: Path) -> None:
    for command in (
        ["init", "--quiet"],
        ["remote", "add", "origin", source.url],
        ["sparse-checkout", "set", "--no-cone", *(f"/{pattern}" for pattern in (*source.patterns, *_NOTICES))],
        ["fetch", "--quiet", "--depth=1", "--filter=blob:none", "origin", source.commit],
        ["-c", "core.autocrlf=false", "checkout", "--quiet", source.commit],
    ):
        environment = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}
        result = subprocess.run(["git", "-C", directory, *command], capture_output=True, text=True, env=environment)
        require(not result.returncode, f"cannot download {source.url} (use --corpora DIR): {result.stderr.strip()}")


def _unpack_archive(source: Source, directory: Path) -> None:
    """Only plain files with the expected names are written, so an archive cannot reach outside `directory`."""
    try:
        with (
            urllib.request.urlopen(source.url, timeout=_TIMEOUT_SECONDS) as response,
            tarfile.open(fileobj=response, mode="r|gz") as archive,
        ):
            for member in archive:
                name = PurePosixPath("/", member.name)
                is_expected = any(name.match(f"/{pattern}") for pattern in (*source.patterns, *_NOTICES))
                if is_expected and member.isfile() and ".." not in name.parts and (file := archive.extractfile(member)):
                    path = directory.joinpath(*name.parts[1:])
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(file.read())
    except (OSError, HTTPException, tarfile.TarError) as error:
        raise GvtsError(f"cannot download {source.url} (use --corpus DIR): {error}") from None
