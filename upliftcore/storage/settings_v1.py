"""Settings, format 1. What is left out takes the default that is written here, whatever later releases default to."""

from collections.abc import Callable, Mapping
from datetime import date
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, field
from msgspec.structs import asdict

from upliftcore.analysis.settings import Costs, Fitting, OfferCosts, ResponseSettings, Settings
from upliftcore.data.assignment import Design
from upliftcore.data.audience import Audience, Condition
from upliftcore.data.checks.checklist import ColumnChoices
from upliftcore.data.exports.choices import ExportChoices
from upliftcore.data.trial import Roles
from upliftcore.lists.call_list import Capacity
from upliftcore.lists.follow_up.options import FollowUpOptions
from upliftcore.lists.options import ListOptions
from upliftcore.reading import ReadOptions
from upliftcore.storage.envelope import Stored

Names = tuple[str, ...]
Label = str | bool | int | float | None
Amount = Annotated[float, Meta(ge=0, lt=1e15)]
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0, lt=10**15)]
Seed = Annotated[int, Meta(ge=0, lt=2**31)]


class Part(Stored, frozen=True):
    """A part of the settings, and the class in use that it stands for."""

    stands_for: ClassVar[Callable[..., Any]]

    def load(self) -> Any:
        """Every field is passed by name, so one that the class has renamed is an error until it is converted here."""
        return type(self).stands_for(**{name: _loaded(value) for name, value in asdict(self).items()})


def _loaded(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _loaded(one) for key, one in value.items()}
    if isinstance(value, tuple):
        return tuple(map(_loaded, value))
    return value.load() if isinstance(value, Part) else value


class ReadingV1(Part, frozen=True):
    stands_for = ReadOptions

    sheet: str | None = None
    day_first: bool | None = None
    decimal: Literal[".", ","] | None = None
    separator: str | None = None
    encoding: str | None = None
    as_blank: Names = ()


class ExportChoicesV1(Part, frozen=True):
    stands_for = ExportChoices

    days: int = 28
    sent_on: date | None = None
    as_of: date | None = None
    exported_on: date | None = None
    zone: str | None = None
    sends_table: str | None = None
    orders_table: str | None = None
    customers_table: str | None = None
    sends_key: str | None = None
    treatment: str | None = None
    send_date: str | None = None
    customers_key: str | None = None
    orders_key: str | None = None
    order_date: str | None = None
    amount: str | None = None
    order_id: str | None = None
    quantity: str | None = None
    order_currency: str | None = None
    status: str | None = None
    other_status: str | None = None
    cancelled: str | None = None
    refund: str | None = None
    discount: str | None = None
    category: str | None = None
    channel: str | None = None
    leave_out: Names | None = None
    ids: Literal["exact", "loose"] | None = None
    duplicates: Literal["drop", "keep"] | None = None
    amount_per: Literal["line", "order"] | None = None
    resends: Literal["first", "each"] | None = None
    skip_incomplete: bool = False
    accept_gaps: bool = False


class ConditionV1(Part, frozen=True):
    stands_for = Condition

    column: str
    values: Annotated[Names, Meta(min_length=1)]
    never: bool = False


class AudienceV1(Part, frozen=True):
    stands_for = Audience

    conditions: tuple[ConditionV1, ...] = ()


class RolesV1(Part, frozen=True):
    stands_for = Roles

    treatment: str | None = None
    control: Label = None
    offer: Label = None
    outcome: str | None = None
    customer_id: str | None = None
    lower_is_better: bool | None = None
    blank_outcome: Literal["zero", "drop"] | None = None
    success: str | None = None
    money: bool | None = None
    all_customers: bool | None = None
    where: AudienceV1 = AudienceV1()
    bands: tuple[float, ...] | None = None


class ColumnChoicesV1(Part, frozen=True):
    stands_for = ColumnChoices

    vouched: Names | None = None
    features: Names | None = None
    include: Names = ()
    exclude: Names = ()
    unused: Names = ()
    scores: Names | None = None
    other_outcomes: Names | None = None


class DesignV1(Part, frozen=True):
    stands_for = Design

    adjust: bool = False
    intended_share: Share | None = None
    unit: str | None = None
    strata: Names = ()
    propensity: str | dict[str, str] | None = None
    repeats: Literal["add", "apart"] | None = None


class FittingV1(Part, frozen=True):
    stands_for = Fitting

    models: Names = ("auto", "s", "t", "transformed_outcome", "dr", "response")
    seed: Seed = 0
    half_holdout: bool = False


class OfferCostsV1(Part, frozen=True):
    stands_for = OfferCosts

    coupon_cost: Amount | None = None
    contact_cost: Amount = 0.0
    coupon: Literal["per_send", "per_use", "percent"] | None = None
    redemption_rate: Share = 1.0
    spend_is_net: bool = False
    tested_coupon: Amount | None = None
    minimum_spend: Amount | None = None


class CostsV1(Part, frozen=True):
    stands_for = Costs

    margin: Amount | None = None
    fixed_cost: Amount = 0.0
    value_column: str | None = None
    budget: Amount | None = None
    max_sends: Count | None = None
    base_size: Count | None = None
    currency: str | None = None
    offers: dict[str, OfferCostsV1] = field(default_factory=dict)
    any_offer: OfferCostsV1 = OfferCostsV1()
    label_costs: bool = False
    outcome_costs: dict[str, Amount] = field(default_factory=dict)


class ListOptionsV1(Part, frozen=True):
    """Without the suppression files, which are customers' rows."""

    stands_for = ListOptions

    customer_id: str | None = None
    do_not_contact: str | Names | None = None
    consent: str | Names | None = None
    send_by: str | None = None
    allow_values: str | Names | None = None
    respell: tuple[tuple[str, str, str], ...] = ()
    holdout: Share = 0.0
    explore: Share = 0.0
    seed: Count = 0


class CapacityV1(Part, frozen=True):
    stands_for = Capacity

    count: Count | None = None
    share: Share = 0.2


class ResponsesV1(Part, frozen=True):
    stands_for = ResponseSettings

    roles: RolesV1 = RolesV1()
    columns: ColumnChoicesV1 = ColumnChoicesV1()
    fit: bool = False
    capacity: CapacityV1 = CapacityV1()
    reverse: Names = ()


class FollowUpV1(Part, frozen=True):
    stands_for = FollowUpOptions

    customer_id: str | None = None
    outcome: str | None = None
    blank_outcome: Literal["zero", "drop"] | None = None
    success: str | None = None
    missing: Literal["zero", "drop"] | None = None
    repeats: Literal["add"] | None = None
    ids: Literal["exact", "loose"] | None = None
    accept_scores: bool = False
    accept_day: bool = False
    rows_are: str | None = None


class SettingsV1(Part, frozen=True):
    stands_for = Settings

    reading: ReadingV1 = ReadingV1()
    exports: ExportChoicesV1 = ExportChoicesV1()
    roles: RolesV1 = RolesV1()
    columns: ColumnChoicesV1 = ColumnChoicesV1()
    design: DesignV1 = DesignV1()
    fitting: FittingV1 = FittingV1()
    noise_reduction: bool = True
    all_offers: bool = False
    use_model: str | None = None
    costs: CostsV1 = CostsV1()
    current_rule: str | None = None
    lists: ListOptionsV1 = ListOptionsV1()
    responses: ResponsesV1 = ResponsesV1()
    follow_up: FollowUpV1 = FollowUpV1()
    title: str = ""
    note: str = ""
