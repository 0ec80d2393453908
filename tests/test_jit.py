"""Compiled kernels, where the cache or the arrays are read-only."""

import os
import sys
import types
from dataclasses import replace
from pathlib import Path

import numba.core.caching
import numpy as np
import pytest
from support import run_shell

import gvts
from gvts import jit_cache
from gvts.jit import compile_kernel


def test_kernel_runs_without_a_writable_cache(monkeypatch):
    def deny_access(_):
        raise PermissionError

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", deny_access)
    assert compile_kernel(lambda x: x + 1)(1) == 2


@pytest.fixture
def load_kernel(monkeypatch):
    """Each call stands for a new process. The constant stands for code in another file, which Numba does not track."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "cache")
    Path("kernel.py").write_text("def add_constant(x):\n    return x + CONSTANT\n")

    def load(constant):
        module = types.ModuleType("kernel")
        monkeypatch.setitem(sys.modules, "kernel", module)
        module.CONSTANT = constant
        exec(compile(Path("kernel.py").read_text(), Path("kernel.py").absolute(), "exec"), vars(module))
        return compile_kernel(module.add_constant)

    return load


def test_cache_is_keyed_by_the_version(load_kernel, monkeypatch):
    assert load_kernel(1)(0) == load_kernel(2)(0) == 1
    monkeypatch.setattr(jit_cache, "VERSION", "next")
    assert load_kernel(2)(0) == 2


@pytest.mark.parametrize("size", [0, 100])
def test_damaged_cache_costs_a_compilation(size, load_kernel):
    load_kernel(1)(0)
    (path,) = Path("cache").rglob("*.kernel")
    os.truncate(path, size)
    assert load_kernel(2)(0) == load_kernel(3)(0) == 2


def test_failed_write_leaves_no_kernel(load_kernel, monkeypatch):
    write_bytes = Path.write_bytes
    monkeypatch.setattr(Path, "write_bytes", lambda _, content: write_bytes(Path("/dev/full"), content))
    assert load_kernel(1)(0) == 1 and load_kernel(2)(0) == 2


@pytest.mark.parametrize(
    "name",
    [
        "numba.core.caching.FunctionCache",
        "numba.core.serialize.dumps",
        "numba.core.caching.Cache._index_key",
        "numba.core.caching.CompileResultCacheImpl.rebuild",
        "numba.core.caching.CacheImpl.filename_base",
    ],
)
def test_missing_name_in_numba_costs_a_compilation(name, load_kernel, monkeypatch):
    load_kernel(1)(0)
    monkeypatch.delitem(sys.modules, "gvts.jit_cache")
    monkeypatch.delattr(name)
    assert load_kernel(2)(0) == 2


def test_import_changes_no_setting_of_another_library():
    Path("settings.py").write_text("""
import os, av, numpy
def read_settings():
    return av.logging.get_level(), av.logging.get_skip_repeated(), numpy.geterr(), dict(os.environ)
expected = read_settings()
import gvts.api, gvts.audio.ffmpeg, numba.np.arraymath
assert read_settings() == expected and numba.np.arraymath._HAVE_BLAS
""")
    run_shell("python settings.py")


def test_model_may_have_read_only_arrays(model, samples):
    def make_read_only(part):
        return type(part)(*(np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape) for array in part))

    read_only = replace(model, **{name: make_read_only(getattr(model, name)) for name in ("gmm", "hmm", "voice")})
    for method in ("hmm", "gvts2"):
        actual, expected = (
            gvts.compensate(samples, 16000, candidate, method=method) for candidate in (read_only, model)
        )
        np.testing.assert_allclose(actual, expected, atol=1e-3)


def test_cached_kernels_run_without_the_compiler(samples):
    """The later calls would crash if a kernel needed a symbol that only the compiler registers."""
    np.save("samples.npy", samples)
    Path("run.py").write_text(
        """import sys, numpy, gvts
samples = numpy.load("samples.npy")
gvts.compensate(samples, 16000, method="gvts2")
print("numba.np.linalg" in sys.modules)
for options in ({"method": "hmm"}, {"live": True}):
    gvts.compensate(samples, 16000, **options)
for lp_method in ("covariance", "autocorrelation"):
    gvts.compute_lpcc(samples, 16000, lp_method=lp_method)
gvts.enhance(samples, 16000)"""
    )
    assert run_shell(f"{sys.executable} run.py && {sys.executable} run.py").stdout.split()[1] == "False"
