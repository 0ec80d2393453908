"""The errors that are reported to users."""

from collections.abc import Iterator
from contextlib import contextmanager


class GvtsError(ValueError):
    """Bad input or settings. The message is one line that names the cause."""


class SkippedError(GvtsError):
    """An input that a run names in a warning and leaves out, without failing."""


class NotAudioError(GvtsError):
    """No decoder recognises the file."""


class NoAudioTrackError(NotAudioError):
    """A valid file of another kind, such as an image or a video without sound."""


class FatalError(Exception):
    """A fault of the whole run, such as a failed write. It is no GvtsError, so --skip-bad never hides it."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise GvtsError(message)


@contextmanager
def prefix_errors(subject: object) -> Iterator[None]:
    """Put the file or utterance in front of any error raised inside."""
    try:
        yield
    except GvtsError as error:
        raise type(error)(f"{subject}: {error}") from None


def sanitize_message(message: str) -> str:
    """Messages quote users' files, which may hold anything."""
    return "".join(character if character.isprintable() else " " for character in message[:1000])


@contextmanager
def require_extra(extra: str) -> Iterator[None]:
    """Around imports that only this extra of the package satisfies."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise GvtsError(f'{error.name} is missing; from the gvts directory run: pip install ".[{extra}]"') from None
