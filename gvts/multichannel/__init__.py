"""One channel from a microphone array. Spectra have shape (bins, channels, frames), and are complex64."""
