"""Settings that change in the course of a run."""


def annealed(first: float, final: float | None, progress: float) -> float:
    """A value that moves geometrically from ``first`` to ``final``, if any, as ``progress`` goes from 0 to 1."""
    return first if final is None else float(first * (final / first) ** min(progress, 1.0))
