"""Processing many recordings: a table, a directory of files, or a Kaldi data directory."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import soundfile

from gvts.audio.blocks import Audio, AudioBlocks
from gvts.audio.directories import AUDIO_SUFFIXES
from gvts.audio.scale import round_and_clip
from gvts.audio.writing import find_output_format
from gvts.cli.audio_jobs.job import AudioJob
from gvts.cli.audio_jobs.journal import Journal
from gvts.cli.reading import read_audio_entries
from gvts.errors import require
from gvts.files.inputs import FileName, get_file_stamp
from gvts.files.outputs import Outputs, convert_to_file_stem
from gvts.files.permissions import make_directory_like
from gvts.kaldi.datadir import copy_lists
from gvts.kaldi.segments import Segment, read_segments
from gvts.kaldi.tables import Loaded, Specifier, TableWriter, is_specifier
from gvts.kaldi.text import read_pairs, write_pairs


class _BatchWriter:
    """Writes a file for each recording. A run that failed or skipped bad recordings resumes when it is repeated."""

    def __init__(self, job: AudioJob[Any], source: str, directory: Path) -> None:
        self._job = job
        self._directory = directory
        self.loop = job.create_loop(source)
        name = Specifier.parse(source).name if is_specifier(source) else source
        origin = os.path.realpath(name) if os.path.isfile(name) or os.path.isdir(name) else os.urandom(8).hex()
        self.journal = Journal(directory, f"{origin} {job.describe_settings()}")

    def require_new_directory(self) -> None:
        """A table may name any existing file as an input."""
        is_new = all(self.journal.is_own(path) for path in self._directory.rglob("*") if path.is_file())
        require(is_new, f"{self._directory} is not empty; name a new directory")

    def may_overwrite(self, target: Path) -> bool:
        return self._job.options.overwrite or self.journal.is_own(target)

    def write(self, load: Callable[[], AudioBlocks], source: FileName, target: Path, segments: list[Segment]) -> Path:
        sources = self._job.list_sources(source)
        source_stamp = (file_stamp := "".join(map(get_file_stamp, sources))) and f"{source} {file_stamp} {segments}"
        if not self.journal.is_current(target, source_stamp):
            with Outputs(inputs=[*sources, *self._job.inputs]) as outputs:
                audio = self._job.process(target, load(), segments)
                self._job.write(audio, target, outputs, self.may_overwrite(target))
            self.journal.record(target, source_stamp)
        return target.absolute()

    def finish(self) -> None:
        if not self.loop.bad_count:
            self.journal.remove()


def process_table(job: AudioJob[Any], source: str, target: str) -> None:
    if is_specifier(target):
        _write_archive(job, source, target)
        return
    writer = _BatchWriter(job, source, Path(target))
    writer.require_new_directory()

    def write_utterance(key: str, audio: Audio) -> None:
        writer.write(partial(AudioBlocks.from_audio, audio), "", Path(target, f"{convert_to_file_stem(key)}.wav"), [])

    make_directory_like(Path(target), Path(Specifier.parse(source).name).parent)
    with writer.journal:
        writer.loop.run(write_utterance, read_audio_entries(source, job.read_options))
        writer.finish()


def _write_archive(job: AudioJob[Any], source: str, wspecifier: str) -> None:
    def process_utterance(key: str, audio: Audio) -> Audio:
        samples, clipped_count = round_and_clip(job.process(key, AudioBlocks.from_audio(audio)).to_audio().samples)
        job.report_clipping(key, clipped_count)
        return audio._replace(samples=samples)

    require("ark" in Specifier.parse(wspecifier).flags, "write an ark: or a directory, as scp: could name the input")
    with Outputs(inputs=job.inputs) as outputs:
        table = TableWriter(wspecifier, outputs, overwrite=job.options.overwrite)
        for key, audio in job.create_loop(source).map(process_utterance, read_audio_entries(source, job.read_options)):
            table.write_audio(key, audio)


def process_data_directory(job: AudioJob[Any], source: str, target: str) -> None:
    """Whole recordings are written, so that `segments` stays valid, but each segment is enhanced separately."""
    wav_scp, segments_path = Path(source, "wav.scp"), Path(source, "segments")
    locations = dict(read_pairs(wav_scp))
    segments = read_segments(segments_path) if segments_path.exists() else []
    segments_by_recording = defaultdict(list)
    for segment in segments:
        segments_by_recording[segment.recording].append(segment)
    writer = _BatchWriter(job, source, Path(target))
    writer.require_new_directory()
    make_directory_like(Path(target), Path(source))
    make_directory_like(audio_directory := Path(target, "audio"), Path(source))

    def write_recording(key: str, location: str) -> Path:
        def load_as_pcm16() -> AudioBlocks:  # Kaldi reads no other encoding.
            return job.open_audio(location)._replace(subtype="PCM_16")

        path = audio_directory / f"{convert_to_file_stem(key)}.wav"
        return writer.write(load_as_pcm16, location, path, segments_by_recording[key])

    def check_segment(_: str, segment: Segment) -> None:
        require(segment.recording in paths, segment.error_message or f"recording {segment.recording} is missing")
        info = soundfile.info(os.fsencode(paths[segment.recording]))
        segment.check_bounds(info.duration, info.channels)

    with writer.journal:
        paths = dict(writer.loop.map(write_recording, [(key, Loaded(value)) for key, value in locations.items()]))
        dropped_recordings = dropped_utterances = locations.keys() - paths.keys()
        if segments:
            checked = dict(writer.loop.map(check_segment, [(segment.key, Loaded(segment)) for segment in segments]))
            dropped_utterances = {segment.key for segment in segments} - checked.keys()
        written = copy_lists(Path(source), Path(target), dropped_recordings, dropped_utterances)
        write_pairs(Path(target, "wav.scp"), paths, wav_scp)
        for path in (*written, Path(target, "wav.scp")):
            writer.journal.record(path)
        writer.finish()


def process_directory(job: AudioJob[Any], source: str, target: str) -> None:
    writer = _BatchWriter(job, source, Path(target))
    loaders = {Path(key): load for key, load in job.list_directory(Path(source), Path(target))}
    targets = {path: Path(target, name.relative_to(source)) for path, name in _choose_output_names(loaders).items()}
    with Outputs(inputs=[file for path in loaders for file in job.list_sources(path)]) as outputs:
        for path in targets.values():
            outputs.check_target(path, overwrite=writer.may_overwrite(path))

    def load_and_make_parents(path: Path) -> AudioBlocks:
        audio = loaders[path]()
        for parent in reversed(path.relative_to(source).parents):
            make_directory_like(target / parent, source / parent)
        return audio

    def write_file(_: str, path: Path) -> Path:
        return writer.write(partial(load_and_make_parents, path), path, targets[path], [])

    make_directory_like(Path(target), Path(source))
    with writer.journal:
        writer.loop.run(write_file, [(str(path), Loaded(path)) for path in loaders])
        writer.finish()


def _choose_output_names(paths: Iterable[Path]) -> dict[Path, Path]:
    """A format that we cannot write becomes WAV. If that name could be another file's, .wav is appended instead."""
    names = {path: path for path in paths}
    used_names = set(names)
    for path in (path for path in names if not find_output_format(path)):
        same_stem_paths = (path.with_suffix(suffix) for suffix in AUDIO_SUFFIXES - {path.suffix})
        if path.suffix in AUDIO_SUFFIXES and used_names.isdisjoint(same_stem_paths):
            names[path] = path.with_suffix(".wav")
        while names[path] in used_names:
            names[path] = Path(f"{names[path]}.wav")
        used_names.add(names[path])
    return names
