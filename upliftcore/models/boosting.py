"""The one place that imports and configures LightGBM."""

from types import ModuleType

from upliftcore.errors import InputError


def lightgbm() -> ModuleType:
    """Import LightGBM on first use, since that takes seconds."""
    try:
        import lightgbm as module
    except OSError as error:
        raise InputError(
            f"LightGBM could not load the system's OpenMP library ({error}). Install it with "
            '"apt-get install libgomp1" on Debian or Ubuntu, or "brew install libomp" on macOS.'
        ) from error
    return module
