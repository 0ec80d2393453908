"""exp, log and GenLog for kernels, to float32 precision. Those of libm do not vectorise."""

import numpy as np

from gvts.jit import compile_kernel

F = np.float32  # A bare literal would promote the arithmetic to float64.
SMALL_ALPHA = 0.01  # Below this, exp(alpha x) - 1 loses precision in float32.
_LN2 = 0.6931471805599453


@compile_kernel
def compute_exp(x: F) -> F:
    """For |x| < 87."""
    exponent = np.rint(x * F(1 / _LN2))
    r = x - exponent * F(_LN2)
    series = F(1 / 6) + r * (F(1 / 24) + r * (F(1 / 120) + r * F(1 / 720)))
    series = F(1) + r * (F(1) + r * (F(1 / 2) + r * series))
    return series * np.int32((np.int32(exponent) + 127) << 23).view(np.float32)


@compile_kernel
def compute_log(x: F) -> F:
    """For a normal x > 0. The series is evaluated on the mantissa, scaled to lie around 1."""
    bits = F(x).view(np.int32)
    exponent = np.int32(np.int32(bits - 0x3F3504F3) >> 23)
    mantissa = np.int32(bits - (exponent << 23)).view(np.float32)
    s = (mantissa - F(1)) / (mantissa + F(1))
    return F(exponent) * F(_LN2) + s * (F(2) + s * s * (F(2 / 3) + s * s * (F(2 / 5) + s * s * F(2 / 7))))


@compile_kernel
def compute_power(log_x: F, exponent: float) -> F:
    """X^exponent, given log X."""
    return compute_exp(min(max(F(exponent) * log_x, F(-80)), F(80)))


@compile_kernel
def compute_softplus(log_x: F) -> F:
    """log(1 + X), given log X."""
    return compute_log(F(1) + compute_power(log_x, 1))


@compile_kernel
def compute_genlog(log_x: F, alpha: float) -> F:
    """(X^alpha - 1) / alpha. For a small alpha the subtraction would cancel, so a series replaces it."""
    if alpha >= SMALL_ALPHA:
        return (compute_power(log_x, alpha) - F(1)) * F(1 / alpha)
    z = F(alpha) * log_x
    return log_x * (F(1) + z * (F(1 / 2) + z * (F(1 / 6) + z * (F(1 / 24) + z * (F(1 / 120) + z * F(1 / 720))))))
