"""Projects, format 1: the index of a zip archive. Tables and models are members of it, named here."""

from upliftcore.storage.envelope import Stored
from upliftcore.storage.model_v2 import EstimateV2, RecipeV2
from upliftcore.storage.settings_v1 import SettingsV1


class FileV1(Stored, frozen=True, tag="file"):
    """An upload, byte for byte."""

    member: str


class FrameV1(Stored, frozen=True, tag="frame"):
    """A table that was never a file, as Parquet."""

    member: str


class ExportsV1(Stored, frozen=True, tag="exports"):
    """Tables that another is built from."""

    files: dict[str, FileV1 | FrameV1]
    today: bool
    recipe: RecipeV2 | None


class WaveV1(Stored, frozen=True):
    """The results of a list, once they have been added to the test."""

    name: str
    frame: FrameV1
    customer_id: str | None
    chances: dict[str, str]
    sent: int
    promised: EstimateV2
    earned: EstimateV2
    verdict: str
    other_outcomes: tuple[str, ...] = ()


class AnalysisV1(Stored, frozen=True):
    name: str
    source: FileV1 | FrameV1 | ExportsV1
    settings: SettingsV1
    waves: tuple[WaveV1, ...]


class ProjectV1(Stored, frozen=True):
    version: str
    test: AnalysisV1 | None
    fitted: bool
    trained: str | None
    saved_model: str | None
    lists: dict[str, AnalysisV1]
