"""Kaldi's formats: tables, config files, data and lang directories."""
