"""Removing late reverberation by linear prediction. Spectra have shape (bins, channels, frames), and are complex64."""
