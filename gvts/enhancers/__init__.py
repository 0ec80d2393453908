"""Noisy spectra to clean ones, on the same frequency axis. An enhancer is independent of the encoder."""
