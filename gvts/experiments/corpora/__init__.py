"""Each corpus to Kaldi data directories; adding noise and channel."""
