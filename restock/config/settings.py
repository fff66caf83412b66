"""Every configuration key, with its type and default."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from restock.limits import MAX_DAYS_AHEAD

Frequency = Literal["day", "week", "month"]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Source(Section):
    table: str | None = None
    query: Path | None = None
    columns: dict[str, str] = {}


class ForecastSettings(Section):
    frequency: Frequency = "day"
    horizon: int = Field(28, ge=1)
    week_start: Weekday = "monday"
    per_item: bool = True
    outliers: Literal["cap", "keep"] = "cap"
    holidays: str | None = None  # a country, or a country and its subdivision: GB, GB-SCT


class PolicySettings(Section):
    lead_time_days: int = Field(ge=0, le=MAX_DAYS_AHEAD)
    review_days: int = Field(7, ge=1, le=MAX_DAYS_AHEAD)
    objective: Literal["service", "cost"] = "service"
    service_level: float = Field(0.95, ge=0.5, le=0.999)
    shortage: Literal["lost", "backordered"] = "lost"


class ScheduleSettings(Section):
    cron: str = "0 2 * * *"


class RetentionSettings(Section):
    runs: int = Field(3, ge=1)
    days: int = Field(400, ge=1)


class ComputeSettings(Section):
    workers: int | None = Field(None, ge=1)  # None: as many as the container's CPU limit allows
    dask_scheduler: str | None = None


class MonitorSettings(Section):
    log_format: Literal["text", "json"] = "text"
    prometheus_file: Path | None = None
    webhook_url: str | None = Field(None, repr=False)
    stale_after_hours: float | None = Field(None, gt=0)  # None: worked out from the schedule


class ReportSettings(Section):
    path: Path | None = None  # each run refreshes the page here


class Settings(Section):
    database: str = Field(repr=False)
    output_database: str | None = Field(None, repr=False)
    timezone: str = "UTC"
    inputs: dict[str, Source | Literal["none"]] = {}
    forecast: ForecastSettings = Field(default_factory=ForecastSettings)
    policy: PolicySettings
    schedule: ScheduleSettings = Field(default_factory=ScheduleSettings)
    retention: RetentionSettings = Field(default_factory=RetentionSettings)
    compute: ComputeSettings = Field(default_factory=ComputeSettings)
    monitor: MonitorSettings = Field(default_factory=MonitorSettings)
    report: ReportSettings = Field(default_factory=ReportSettings)
