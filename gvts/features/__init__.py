"""Samples to matrices. This package does not depend on files or Kaldi tables."""
