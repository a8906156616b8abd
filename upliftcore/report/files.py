"""Writing to disk: whole files or none, and lists of any length."""

import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path

import numpy as np
import polars as pl

from upliftcore.analysis.analysis import Analysis
from upliftcore.analysis.reuse import lasting_settings
from upliftcore.data.exports.table import Assembled
from upliftcore.errors import InputError
from upliftcore.lists.building import ListSummary
from upliftcore.lists.options import ListOptions
from upliftcore.lists.picking import ScoredBatch
from upliftcore.lists.policy import Policy
from upliftcore.lists.send_list import Scoring, predict_list
from upliftcore.models.workers import Progress, quiet
from upliftcore.reading import ReadOptions, read_batches
from upliftcore.report import spreadsheet
from upliftcore.storage.saved_model import model_bytes
from upliftcore.storage.settings_file import settings_bytes

_ARRAYS = [field.name for field in fields(ScoredBatch) if field.name != "ids"]
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def check_outputs(inputs: Iterable[object], outputs: Iterable[str | Path | None]) -> None:
    """Checked before the work starts, so that neither an input nor a long run is lost."""
    taken = [Path(name).resolve() for name in inputs if name and isinstance(name, str | Path)]
    for name in filter(None, outputs):
        path = Path(name).resolve()
        if path in taken or (path.exists() and any(one.exists() and path.samefile(one) for one in taken)):
            raise InputError(f'Cannot write "{name}": it is already in use in this command. Give another name.')
        if not path.parent.is_dir():
            raise InputError(f'Cannot write "{name}": its folder does not exist. Give another name.')
        taken.append(path)


@contextmanager
def _unwinding() -> Iterator[None]:
    """A request to stop ends the program as it would have, but only after cleaning up."""
    in_main = threading.current_thread() is threading.main_thread()
    unhandled = [one for one in _STOP_SIGNALS if in_main and signal.getsignal(one) == signal.SIG_DFL]
    for one in unhandled:
        signal.signal(one, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for one in unhandled:
            signal.signal(one, signal.SIG_DFL)


@contextmanager
def whole_file(path: str | Path) -> Iterator[Path]:
    """A scratch path, in a folder of its own beside `path`, which takes that name and mode only if all goes well."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f'Cannot write "{path}": it is not an ordinary file. Give a file name.')
    try:
        with _unwinding(), tempfile.TemporaryDirectory(prefix=".upliftcore-", dir=target.parent) as folder:
            scratch = Path(folder) / f"output{target.suffix}"
            yield scratch
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
    except OSError as error:
        raise InputError(f'Cannot write "{path}": {error.strerror or error}.') from None


def write_bytes(data: bytes, path: str | Path) -> None:
    """Whole or not at all."""
    with whole_file(path) as scratch:
        scratch.write_bytes(data)


def write_table(frame: pl.DataFrame, path: str | Path) -> None:
    """Whole or not at all, in the format that the name ends in."""
    with whole_file(path) as scratch:
        write_frames([frame], scratch)


def save_model(policy: Policy, path: str | Path) -> None:
    """Write a policy to a file, whole or not at all."""
    write_bytes(model_bytes(policy), path)


def save_settings(analysis: Analysis, path: str | Path) -> None:
    """Write the roles, answers and costs, to apply to the next export. The file holds no customer's row."""
    write_bytes(settings_bytes(lasting_settings(analysis)), path)


def write_frames(frames: Iterable[pl.DataFrame], path: Path) -> None:
    """Parquet or Excel if the name ends that way, and otherwise CSV."""
    if path.suffix.lower() == ".xlsx":
        path.write_bytes(spreadsheet.excel_bytes({"List": pl.concat(frames)}))
    elif path.suffix.lower() == ".parquet":
        from pyarrow.parquet import ParquetWriter

        tables = (frame.to_arrow() for frame in frames)
        first = next(tables)
        with ParquetWriter(path, first.schema) as writer:
            writer.write_table(first)
            for table in tables:
                writer.write_table(table)
    else:
        with path.open("w+b") as file:
            spreadsheet.write_csv(frames, file)


def score_file(
    policy: Policy,
    source: str | Path | Assembled,
    out: str | Path,
    options: ListOptions | None = None,
    reading: ReadOptions | None = None,
    progress: Progress = quiet,
) -> ListSummary:
    """Stream a file of customers into a send list, in the same row order.

    Who is sent to depends on rows yet to come (a repeated ID, a cap), so scores wait on disk until all are in.
    """
    options, scoring, parts = options or ListOptions(), None, list[Path]()
    check_outputs([source, *options.suppression_files], [out])
    if isinstance(source, Assembled):
        source = source.for_model(policy.scorer.recipe, policy.kinds)
        options = options.with_id(source, None, policy.kinds)
    with whole_file(out) as scratch:
        for table, done in read_batches(source, reading or ReadOptions(), kinds=policy.kinds):
            scoring = scoring or Scoring(policy, options, table)
            batch = scoring.add(predict_list(policy, table, options.respell))
            parts.append(_put_aside(batch, scratch.with_name(f"{len(parts)}.npz")))
            progress(0.8 * done, "scoring")
        if scoring is None:
            raise InputError(f'"{source}" has no customers below its header.')
        drift, builder = scoring.drift(), scoring.builder(lambda: map(_taken_back, parts))

        def frames() -> Iterator[pl.DataFrame]:
            for i, frame in enumerate(builder.frames(), start=1):
                yield frame
                progress(0.8 + 0.2 * i / len(parts), "writing")

        write_frames(frames(), scratch)
    return builder.summary(*drift)


def _put_aside(batch: ScoredBatch, path: Path) -> Path:
    np.savez(path, allow_pickle=False, **{name: getattr(batch, name) for name in _ARRAYS})
    batch.ids.to_frame().write_ipc(path.with_suffix(".ids"))
    return path


def _taken_back(path: Path) -> ScoredBatch:
    with np.load(path) as arrays:
        ids = pl.read_ipc(path.with_suffix(".ids").read_bytes()).to_series()
        return ScoredBatch(ids, **{name: arrays[name] for name in _ARRAYS})
