"""A whole piece of work in one file. See docs/saved-work.md."""

import io
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import polars as pl

from upliftcore.analysis.analysis import Analysis
from upliftcore.data.exports.assembling import Exports
from upliftcore.errors import InputError
from upliftcore.lists.follow_up.waves import Wave
from upliftcore.lists.policy import Policy
from upliftcore.reading import Source, limits
from upliftcore.reading.formats.files import File
from upliftcore.reading.formats.frames import Parquet
from upliftcore.signatures import PROJECT_INDEX
from upliftcore.storage.envelope import Envelope, stored
from upliftcore.storage.model_v2 import RecipeV2
from upliftcore.storage.project_v1 import AnalysisV1, ExportsV1, FileV1, FrameV1, ProjectV1, WaveV1
from upliftcore.storage.saved_model import load_model, model_bytes
from upliftcore.storage.settings_v1 import SettingsV1
from upliftcore.version import __version__

PROJECT = Envelope("project", {1: ProjectV1}, max_bytes=limits.MAX_UPLOAD_BYTES)
_DAMAGE = (zipfile.BadZipFile, zlib.error, pl.exceptions.PolarsError, EOFError, ValueError, RuntimeError, OverflowError)
_MOST_MEMBERS = 1000
_MOST_INDEX_BYTES = 20_000_000


@dataclass(frozen=True)
class Project:
    """What an analyst has in hand."""

    test: Analysis | None
    fitted: bool = False
    """Whether the test's features were confirmed, so that its models may be fitted without asking."""
    trained: Policy | None = None
    """The model that was trained on the test."""
    saved_model: Policy | None = None
    """One from elsewhere, which lists are being made with."""
    lists: Mapping[str, Analysis] = field(default_factory=dict)
    """The other files, by what they were uploaded as."""
    version: str = __version__


def project_bytes(project: Project) -> bytes:
    """Made in memory. One that is too large to be opened again is refused."""
    packer = _Packer()
    index = ProjectV1(
        version=project.version,
        test=packer.analysis(project.test) if project.test else None,
        fitted=project.fitted,
        trained=packer.add(model_bytes(project.trained)) if project.trained else None,
        saved_model=packer.add(model_bytes(project.saved_model)) if project.saved_model else None,
        lists={slot: packer.analysis(one) for slot, one in project.lists.items()},
    )
    members, file = {PROJECT_INDEX: PROJECT.seal(index)} | packer.members, io.BytesIO()
    if sum(map(len, members.values())) > PROJECT.max_bytes:
        raise InputError(
            f"A project holds at most {PROJECT.max_bytes / 1e9:g} GB of files. Save the settings and the model instead."
        )
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


class _Packer:
    """Turns the classes in use into the newest format's structs, and gathers the members that they name."""

    def __init__(self) -> None:
        self.members: dict[str, bytes] = {}

    def add(self, data: bytes) -> str:
        self.members[name := f"part-{len(self.members) + 1}"] = data
        return name

    def analysis(self, analysis: Analysis) -> AnalysisV1:
        settings, waves = stored(analysis.settings, SettingsV1), tuple(map(self._wave, analysis.waves))
        return AnalysisV1(analysis.name or "", self._source(analysis.source), settings, waves)

    def _source(self, source: Source | Exports) -> FileV1 | FrameV1 | ExportsV1:
        if not isinstance(source, Exports):
            return self._table(source)
        files = {name: self._table(one) for name, one in source.files.items()}
        return ExportsV1(files, source.today, stored(source.recipe, RecipeV2) if source.recipe else None)

    def _table(self, source: Source) -> FileV1 | FrameV1:
        assert isinstance(source, bytes | pl.DataFrame), "the dashboard holds no other kind of source"
        return FileV1(self.add(source)) if isinstance(source, bytes) else self._frame(source)

    def _frame(self, frame: pl.DataFrame) -> FrameV1:
        frame.write_parquet(file := io.BytesIO())
        return FrameV1(self.add(file.getvalue()))

    def _wave(self, wave: Wave) -> WaveV1:
        return stored(vars(wave) | {"frame": self._frame(wave.frame)}, WaveV1)


def load_project(data: bytes, admit: Callable[[int], None] = lambda _: None) -> Project:
    """Open a project of any format. `admit` is told its unpacked size first, and may refuse it."""
    try:
        unpacker = _Unpacker(PROJECT.read(data))
        admit(unpacker.size)
        index = PROJECT.open(unpacker.take(PROJECT_INDEX))
        return Project(
            test=unpacker.analysis(index.test) if index.test else None,
            fitted=index.fitted,
            trained=load_model(unpacker.take(index.trained)) if index.trained else None,
            saved_model=load_model(unpacker.take(index.saved_model)) if index.saved_model else None,
            lists={slot: unpacker.analysis(one) for slot, one in index.lists.items()},
            version=index.version,
        )
    except InputError:
        raise
    except _DAMAGE as error:
        raise PROJECT.damaged(str(error)[:100]) from None


class _Unpacker:
    """Checks every size before anything is unpacked, and unpacks no member twice or past its stated size."""

    def __init__(self, data: bytes) -> None:
        if data.count(b"PK\x01\x02") > _MOST_MEMBERS:  # each begins an entry of the directory, which is read whole
            raise PROJECT.damaged("it has too many parts")
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._members = {one.filename: one for one in self._archive.infolist()}
        self.size = sum(one.file_size for one in self._members.values())
        most = min(PROJECT.max_bytes, max(limits.PACKING_RATIO_FROM_BYTES, len(data) * limits.MAX_PACKING_RATIO))
        if self.size > most:
            raise PROJECT.damaged(f"it unpacks to over {most // 10**6:,} MB")

    def take(self, name: str) -> bytes:
        member = self._members.pop(name, None)
        if member is None or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise PROJECT.damaged("a part is missing")
        if name == PROJECT_INDEX and member.file_size > _MOST_INDEX_BYTES:
            raise PROJECT.damaged("its index is too large")
        with self._archive.open(member) as file:
            return file.read(member.file_size)

    def analysis(self, part: AnalysisV1) -> Analysis:
        analysis = Analysis(self._source(part.source), part.settings.load(), name=part.name)
        analysis.waves = tuple(map(self._wave, part.waves))
        return analysis

    def _source(self, part: FileV1 | FrameV1 | ExportsV1) -> Source | Exports:
        if not isinstance(part, ExportsV1):
            return self._table(part)
        files = {name: self._table(one) for name, one in part.files.items()}
        return Exports(files, today=part.today, recipe=part.recipe.load() if part.recipe else None)

    def _table(self, part: FileV1 | FrameV1) -> Source:
        return self.take(part.member) if isinstance(part, FileV1) else self._frame(part)

    def _frame(self, part: FrameV1) -> pl.DataFrame:
        data = self.take(part.member)
        deque(Parquet(File(data)).blocks(), maxlen=0)  # the reader refuses what is damaged, or unpacks to too much
        return pl.read_parquet(data)

    def _wave(self, part: WaveV1) -> Wave:
        return Wave(
            name=part.name,
            frame=self._frame(part.frame),
            customer_id=part.customer_id,
            chances=part.chances,
            sent=part.sent,
            promised=part.promised.load(),
            earned=part.earned.load(),
            verdict=part.verdict,
            other_outcomes=part.other_outcomes,
        )
