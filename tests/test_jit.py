"""Compiled kernels, where the cache or the arrays are read-only."""

from dataclasses import replace

import numba.core.caching
import numpy as np

import gvts
from gvts.jit import compile_kernel


def test_kernel_runs_without_a_writable_cache(monkeypatch):
    def deny_access(_):
        raise PermissionError

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", deny_access)
    assert compile_kernel(lambda x: x + 1)(1) == 2


def test_model_may_have_read_only_arrays(model, samples):
    def make_read_only(part):
        return type(part)(*(np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape) for array in part))

    read_only = replace(model, **{name: make_read_only(getattr(model, name)) for name in ("gmm", "hmm", "voice")})
    for method in ("hmm", "gvts2"):
        actual, expected = (
            gvts.compensate(samples, 16000, candidate, method=method) for candidate in (read_only, model)
        )
        np.testing.assert_allclose(actual, expected, atol=1e-3)
