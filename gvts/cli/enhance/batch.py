"""Enhancing many recordings: a table, a directory of files, or a Kaldi data directory."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import quote

from gvts.audio.blocks import Audio, AudioBlocks
from gvts.audio.directories import AUDIO_SUFFIXES, list_audio_entries
from gvts.audio.reading import open_audio
from gvts.audio.scale import round_and_clip
from gvts.audio.wav import encode_wav
from gvts.audio.writing import find_output_format
from gvts.cli.enhance.job import EnhanceJob
from gvts.cli.enhance.journal import Journal
from gvts.cli.reading import EntryLoop, read_audio_entries
from gvts.errors import require
from gvts.files.inputs import FileName, get_file_id, get_file_stamp
from gvts.files.outputs import Outputs, get_copy_mode, make_directory_like
from gvts.kaldi.datadir import copy_lists
from gvts.kaldi.segments import Segment, read_segments
from gvts.kaldi.tables import Entry, Specifier, TableWriter, is_specifier
from gvts.kaldi.text import read_pairs, write_pairs

type AudioLoader = Callable[[], AudioBlocks]


class _BatchWriter:
    """Writes a file for each recording. A run that failed or skipped bad recordings resumes when it is repeated."""

    def __init__(self, job: EnhanceJob, source: str, directory: Path) -> None:
        self._job, self._directory = job, directory
        self.loop = EntryLoop(source, job.read_options, job.progress)
        self.journal = Journal(
            directory, f"{job.settings.output} {job.settings.model_name} {get_file_stamp(job.options.model)}"
        )

    def require_new_directory(self) -> None:
        """A table may name any existing file as an input."""
        is_new = not any(map(self.journal.is_foreign, self._directory.rglob("*")))
        require(is_new, f"{self._directory} is not empty; name a new directory")

    def write(self, load: AudioLoader, source: FileName, target: Path, segments: Sequence[Segment] = ()) -> Path:
        source_stamp = (file_stamp := get_file_stamp(source)) and f"{source} {file_stamp} {segments}"
        if not self.journal.is_current(target, source_stamp):
            audio = load()
            with Outputs(inputs=[source, *self._job.inputs]) as outputs:
                self._job.write(self._job.enhance(audio, segments), source, target, outputs)
            self.journal.record(target, source_stamp)
        return target.absolute()

    def write_for_kaldi(
        self, key: str, load: AudioLoader, source: FileName, directory: Path, segments: Sequence[Segment] = ()
    ) -> Path:
        target = directory / f"{quote(key, safe='')}.wav"
        return self.write(lambda: load()._replace(subtype="PCM_16"), source, target, segments)

    def write_all(self, writers: Iterable[Entry[Path]]) -> dict[str, Path]:
        return dict(self.loop.map(writers, lambda _, path: path))

    def finish(self) -> None:
        if not self.loop.bad_count:
            self.journal.remove()


def _load_blocks(load: Callable[[], Audio]) -> AudioBlocks:
    return AudioBlocks.from_audio(load())


def enhance_table(job: EnhanceJob, source: str, target: str) -> None:
    entries = ((key, partial(_load_blocks, load)) for key, load in read_audio_entries(source, job.read_options))
    if is_specifier(target):
        _write_archive(job, entries, source, target)
        return
    writer = _BatchWriter(job, source, directory := Path(target))
    writer.require_new_directory()
    make_directory_like(directory, Path(Specifier.parse(source).name).parent)
    writer.write_all((key, partial(writer.write_for_kaldi, key, load, "", directory)) for key, load in entries)
    writer.finish()


def _write_archive(job: EnhanceJob, entries: Iterable[Entry[AudioBlocks]], source: str, wspecifier: str) -> None:
    def enhance_entry(key: str, audio: AudioBlocks) -> bytes:
        samples, clipped_count = round_and_clip(job.enhance(audio).to_audio().samples)
        job.report_clipping(key, clipped_count)
        return encode_wav(samples, audio.rate)

    require("ark" in Specifier.parse(wspecifier).flags, "write an ark: or a directory, as scp: could name the input")
    with Outputs(inputs=job.inputs) as outputs:
        writer = TableWriter(wspecifier, outputs)
        for key, content in EntryLoop(source, job.read_options, job.progress).map(entries, enhance_entry):
            writer.write_bytes(key, content)


def enhance_data_directory(job: EnhanceJob, source: str, target: str) -> None:
    """Whole recordings are written, so that `segments` stays valid, but each segment is enhanced separately."""
    wav_scp, audio_directory = Path(source, "wav.scp"), Path(target, "audio")
    locations, writer = dict(read_pairs(wav_scp)), _BatchWriter(job, source, Path(target))
    segments = defaultdict(list)
    for segment in read_segments(path) if (path := Path(source, "segments")).exists() else ():
        segments[segment.recording].append(segment)
    writer.require_new_directory()
    for directory in (Path(target), audio_directory):
        make_directory_like(directory, source)
    paths = writer.write_all(
        [
            (
                key,
                partial(
                    writer.write_for_kaldi, key, partial(open_audio, location), location, audio_directory, segments[key]
                ),
            )
            for key, location in locations.items()
        ]
    )
    written = copy_lists(Path(source), Path(target), locations.keys() - paths.keys())
    write_pairs(Path(target, "wav.scp"), paths, get_copy_mode(wav_scp))
    for path in (*written, Path(target, "wav.scp")):
        writer.journal.record(path)
    writer.finish()


def enhance_directory(job: EnhanceJob, source: str, target: str) -> None:
    writer = _BatchWriter(job, source, Path(target))
    loaders = {Path(key): load for key, load in list_audio_entries(Path(source), open_audio, excluded=Path(target))}
    targets = {path: Path(target, _choose_output_path(path).relative_to(source)) for path in loaders}
    input_ids = {get_file_id(path) for path in loaders if path.is_file()}
    existing = [path for path in targets.values() if path.is_file()]
    require(input_ids.isdisjoint(map(get_file_id, existing)), f"{target} holds some of the input")
    if not job.options.overwrite:
        for path in filter(writer.journal.is_foreign, existing):
            require(not path.stat().st_size, f"{path} exists; give --overwrite to replace the files in {target}")

    def load_and_make_parents(path: Path) -> AudioBlocks:
        audio = loaders[path]()
        for parent in reversed(path.relative_to(source).parents):
            make_directory_like(target / parent, source / parent)
        return audio

    writer.write_all(
        [
            (str(path), partial(writer.write, partial(load_and_make_parents, path), path, targets[path]))
            for path in loaders
        ]
    )
    writer.finish()


def _choose_output_path(path: Path) -> Path:
    """A format that we cannot write becomes WAV. It keeps its suffix too, if another input has the same stem."""
    if find_output_format(path):
        return path
    same_stem_paths = (path.with_suffix(suffix) for suffix in AUDIO_SUFFIXES - {path.suffix})
    is_unique = path.suffix in AUDIO_SUFFIXES and not any(map(os.path.lexists, same_stem_paths))
    return path.with_suffix(".wav") if is_unique else path.with_name(f"{path.name}.wav")
