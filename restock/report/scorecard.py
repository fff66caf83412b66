"""How good the forecasts are, in the shape that the page shows it."""

from dataclasses import dataclass
from datetime import date
from math import sqrt
from typing import Any

import pandas as pd

from restock.evaluation.drift import FEWEST_PERIODS, LEVEL_FACTOR, LOSS_FACTOR, MOST_MISSED
from restock.evaluation.metrics import SPANS_ALL, overall
from restock.evaluation.service import SERVICE_METRICS
from restock.report.wording import percent

FEWEST_OUTCOMES = 100  # with fewer, a right band holds anything from 84% to 96% by chance
FEWEST_COVERS = 30  # with fewer, a service of 85% often passes for 95%
LEAST_TESTED = 0.5  # of a cover's days; a level for three months is not vouched for by its first four weeks
# Service is clearly short beyond both: so many standard errors, and a gap that a good or bad week for all can make.
SERVICE_ERRORS, SERVICE_GAP = 2, 0.03
MOST_SEGMENTS = 60
LOSSES = ["pinball_loss", "baseline_pinball_loss"]
SEGMENT_NAMES = {"abc": "Class {}", "location": "Location {}", "category": "{}"}


@dataclass(frozen=True)
class Service:
    """How the stock levels did."""

    kind: str
    covers: int
    reached: float
    asked: float
    loss: float
    baseline_loss: float
    skill: float | None
    tested: float

    @property
    def is_short(self) -> bool:
        error = sqrt(self.asked * (1 - self.asked) / self.covers)
        return self.asked - self.reached > max(SERVICE_ERRORS * error, SERVICE_GAP)

    @property
    def is_poor(self) -> bool:
        return self.covers >= FEWEST_COVERS and (self.is_short or 1 - (self.skill or 0) > LOSS_FACTOR)

    @property
    def is_thin(self) -> bool:
        return self.covers < FEWEST_COVERS or self.tested < LEAST_TESTED

    @property
    def grounds(self) -> str:
        text = f"Stock levels were enough {percent(self.reached)} of the time (aim: {percent(self.asked)})"
        if self.covers < FEWEST_COVERS:
            return f"{text}, but only {self.covers} could be tested."
        if self.tested < LEAST_TESTED:
            return f"{text}, but only the start of each order’s span could be tested."
        if self.skill is not None and 1 - self.skill > LOSS_FACTOR:
            return f"{text}, but a simple rule’s came closer."
        return f"{text}."


@dataclass(frozen=True)
class Scorecard:
    kind: str  # live once enough forecasts have met their sales, else holdout
    outcomes: int
    figures: dict[tuple[str, float | None], float]
    by_horizon: pd.DataFrame
    by_segment: pd.DataFrame  # those with the most outcomes
    segments: int
    is_drifting: bool
    is_unseen: bool  # some orders are for a time of year that the history lacks, of which no score speaks
    service: Service | None  # None where no level could be tested, or version 0.1 made the run

    @property
    def verdict(self) -> tuple[str, str]:
        """A tone, and whether the forecasts can be trusted."""
        skill, coverage, bias = (self._figure(name) or 0.0 for name in ("skill", "coverage", "bias"))
        if self.is_drifting:
            return "critical", "Drifting"
        if self.is_unseen or (self.service and self.service.is_poor):
            return "warning", "With care"
        if self.outcomes < FEWEST_OUTCOMES:
            return "neutral", "Too early to tell"
        if 1 - skill > LOSS_FACTOR or is_narrow(coverage) or is_biased(bias):
            return "warning", "With care"
        if not self.service or self.service.is_thin:
            return "neutral", "Too early to tell"
        return "good", "Yes"

    @property
    def grounds(self) -> str:
        skill, bias = self._figure("skill"), self._figure("bias")
        text = self.service.grounds if self.service else "Stock levels have not been tested yet."
        if self.is_unseen and not self.is_drifting:
            return f"Some orders are for a season not yet seen. {text}"
        text += f" The band held {percent(self._figure('coverage'))} of sales (aim: 90%)"
        if skill is not None and abs(skill) >= 0.005:
            text += f", with {percent(abs(skill))} {'less' if skill >= 0 else 'more'} error than a simple rule"
        if bias is not None and is_biased(bias):
            text += f". Forecasts ran {percent(abs(bias))} {'high' if bias > 0 else 'low'}"
        return f"{text}." + " See the alerts." * self.is_drifting

    def _figure(self, metric: str) -> float | None:
        return self.figures.get((metric, SPANS_ALL))


def is_biased(bias: float) -> bool:
    return 1 + bias >= LEVEL_FACTOR or 1 + bias <= 1 / LEVEL_FACTOR


def is_narrow(coverage: float) -> bool:
    return 1 - coverage > MOST_MISSED


def score(metrics: pd.DataFrame, alerts: pd.DataFrame) -> Scorecard | None:
    """None where the history was too short to score anything."""
    is_service = metrics.metric.isin(SERVICE_METRICS)
    service, metrics = _service(metrics[is_service]), metrics[~is_service]
    figures = overall(metrics)
    if not figures:
        return None
    live_periods = metrics.horizon[metrics.kind == "live"].nunique()
    kind = "live" if live_periods >= FEWEST_PERIODS or "holdout" not in figures else "holdout"
    rows = metrics[(metrics.kind == kind) & metrics["quantile"].isna()]
    is_whole_shop = rows.segment == "all"
    by_segment = _side_by_side(rows[~is_whole_shop], "segment")
    shown = by_segment.nlargest(MOST_SEGMENTS, "observations").sort_values("segment")
    return Scorecard(
        kind,
        outcomes=int(rows.observations[is_whole_shop].max()),
        figures=figures[kind],
        by_horizon=_side_by_side(rows[is_whole_shop & rows.horizon.notna()], "horizon"),
        by_segment=shown.assign(
            label=[_segment_label(segment) for segment in shown.segment],
            is_biased=[is_biased(bias) for bias in shown.bias],
            is_narrow=[is_narrow(coverage) for coverage in shown.coverage],
        ),
        segments=len(by_segment),
        is_drifting=bool(alerts.kind.str.endswith("_drift").any()),
        is_unseen=bool((alerts.kind == "unseen_season").any()),
        service=service,
    )


def _service(metrics: pd.DataFrame) -> Service | None:
    """Live once it has enough covers, or more than the holdout."""
    figures, covers = overall(metrics), metrics.groupby("kind").observations.max()
    if not figures:
        return None
    kind = "live" if covers.get("live", 0) >= min(FEWEST_COVERS, covers.get("holdout", 0)) else "holdout"
    own = {name: value for (name, _), value in figures[kind].items()}
    return Service(
        kind,
        int(covers[kind]),
        reached=own["service_reached"],
        asked=own["service_asked"],
        loss=own["cover_loss"],
        baseline_loss=own["baseline_cover_loss"],
        skill=own.get("cover_skill"),
        tested=own["cover_tested"],
    )


def loss_over_time(history: pd.DataFrame, kind: str, as_of: date) -> list[list[Any]]:
    """Days from the as-of date, the loss and the baseline's loss, for each run."""
    runs = history[history.kind == kind].pivot(index="as_of", columns="metric", values="value")
    runs = runs.reindex(columns=LOSSES).dropna()
    return [[(day - as_of).days, *losses] for day, *losses in runs.itertuples()]


def _side_by_side(rows: pd.DataFrame, key: str) -> pd.DataFrame:
    table = (
        rows.groupby([key, "metric"]).value.first().unstack().reindex(columns=[*LOSSES, "skill", "coverage", "bias"])
    )
    return table.assign(observations=rows.groupby(key).observations.max().astype(int)).reset_index()


def _segment_label(segment: str) -> str:
    kind, _, name = segment.partition(":")
    return SEGMENT_NAMES[kind].format(name)
