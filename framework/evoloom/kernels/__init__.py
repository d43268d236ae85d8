"""Turning plain Python functions into cached SIMD machine code."""
