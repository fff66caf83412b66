"""Prices and promotions, at the shop's response to them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from restock.core.arrays import Rows
from restock.demand.offers import Offers
from restock.forecasting.drivers.base import ByGroup, Driver, Effect, Evidence, Stage
from restock.forecasting.drivers.response import AFTERMATH, Response
from restock.forecasting.regression import Prior
from restock.forecasting.survey import Survey


@dataclass(frozen=True)
class OfferLift(Driver):
    name, role, stage, prior = "lift", "promotion", Stage.OFFERS, Prior(0.0, -0.7, 0.5)

    response: Response
    offers: Offers

    @classmethod
    def fit(cls, survey: Survey) -> Self | None:
        return cls(survey.response, survey.history.offers) if survey.response else None

    def take(self, rows: Rows) -> Self:
        return replace(self, offers=self.offers.take(rows))

    def effect(self, evidence: Evidence) -> Effect:
        calendar, now = evidence.calendar, evidence.calendar.now
        pricing = self.response.pricing(self.offers, calendar)
        lift = self.response.log_lift(pricing, calendar)
        # The lift, were no offer to come. The last of the past offers still have their aftermath.
        plain, first = lift.copy(), max(now - AFTERMATH[calendar.frequency], 0)
        plain[:, first:] = self.response.log_lift(pricing.during(slice(first, None)).until(now - first), calendar)
        grids = {"offer": pricing.intensity, "discount": pricing.discount, "plain_lift": plain}
        return Effect(slice(None), np.exp(lift), covariate=lift, grids=grids)


@dataclass(frozen=True)
class RivalOffers(Driver):
    """Offers in the same category at the same location, which may take sales away or bring customers."""

    name, role, stage, prior = "rival_offers", "promotion", Stage.OFFERS, Prior(0.0, -1, 1)

    intensity: ByGroup

    @classmethod
    def fit(cls, survey: Survey) -> Self | None:
        return cls(ByGroup(survey.group, survey.totals.offers)) if survey.response else None

    def take(self, rows: Rows) -> Self:
        return replace(self, intensity=self.intensity.take(rows))

    def effect(self, evidence: Evidence) -> Effect:
        return Effect(slice(None), covariate=self.intensity.for_each())
