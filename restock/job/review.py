"""Gathers a run's batches as they go by, has the decision made, and sums the run up."""

from dataclasses import replace

import pandas as pd

from restock.evaluation.drift import drift_alerts
from restock.evaluation.findings import Findings
from restock.evaluation.guards.guard import Guard
from restock.evaluation.holdout import Holdout
from restock.evaluation.live import Followed, live_outcomes, tracked_levels, tracked_rows, tracked_series
from restock.evaluation.metrics import metric_rows, service_rows
from restock.evaluation.ranking import Shortlist
from restock.evaluation.segments import segments_of
from restock.evaluation.service import Covers
from restock.evaluation.stock import stock_alerts
from restock.job.pipeline import Basis, Batch, conclude
from restock.planning.cash import plan_months
from restock.planning.decision import Decision
from restock.planning.purchases import limit_alerts, minimum_alerts, purchase_orders
from restock.planning.reasons import order_alerts
from restock.planning.requirements import Requirements
from restock.planning.shortfalls import chain_alerts
from restock.planning.unseen import unseen_alerts
from restock.results.memory import Memory


class Review:
    def __init__(self, basis: Basis, guard: Guard, holdout: Holdout | None) -> None:
        self.basis, self.history, self.guard, self.holdout = basis, basis.history, guard, holdout
        self._is_tracked = tracked_series(basis.history.series)
        self._alerts = Shortlist()
        self._tracked: list[pd.DataFrame] = []
        self._followed: list[Followed] = []
        self._requirements: list[Requirements] = []

    def add(self, batch: Batch) -> None:
        self._alerts.add(batch.alerts)
        self._requirements.append(batch.requirements)
        self._followed.append(replace(batch.followed, rows=batch.followed.rows + batch.rows.start))
        self._tracked.append(
            tracked_rows(batch.forecasts, self._is_tracked[batch.rows], self.history.calendar.frequency)
        )

    def decide(self) -> Decision:
        """After the last batch."""
        requirements, self._requirements = Requirements.concat(self._requirements), []
        return conclude(self.basis, requirements, self.guard)

    def findings(self, decision: Decision, memory: Memory) -> Findings:
        alerts = self.basis.alerts + self.guard.alerts
        history, segments = self.history, segments_of(self.history)
        outcomes = ({"holdout": self.holdout.outcomes(history)} if self.holdout else {}) | {
            "live": live_outcomes(history, memory.issued)
        }
        levels = ({"holdout": self.holdout.levels} if self.holdout else {}) | {"live": memory.levels}
        tables = [metric_rows(kind, of, segments) for kind, of in outcomes.items()]
        tables += [service_rows(kind, Covers.of(history, of), segments) for kind, of in levels.items()]
        metrics = pd.concat(tables, ignore_index=True)
        purchases = purchase_orders(decision)
        self._alerts.add(alerts + drift_alerts(outcomes["live"], history) + minimum_alerts(purchases))
        self._alerts.add(unseen_alerts(decision) + limit_alerts(decision) + chain_alerts(decision))
        for rows, demand in history.demand.parts() if decision.stock.is_known.any() else []:
            part = decision.take(rows)
            self._alerts.add(order_alerts(part) + stock_alerts(part, demand, history.calendar.frequency))
        today = purchases[purchases.status == "order"]
        total = float(today.value.sum()) if today.value.notna().any() else None
        lines = int(today.lines.sum()) if decision.stock.is_known.any() else None
        tracked = pd.concat(self._tracked), tracked_levels(history, Followed.concat(self._followed))
        return Findings(metrics, self._alerts.ranked(), *tracked, purchases, plan_months(decision), lines, total)
