"""From every stage's alerts to the few that a person has time for."""

from collections.abc import Iterable
from typing import get_args

from restock.alerts import Alert, Severity

SHOWN_OF_A_KIND = 5


def rank_alerts(alerts: Iterable[Alert]) -> list[Alert]:
    """The gravest kinds first. Each shows its weightiest few, and one line that counts the rest."""
    kinds: dict[tuple[int, str], list[Alert]] = {}
    for alert in alerts:
        kinds.setdefault((get_args(Severity).index(alert.severity), alert.kind), []).append(alert)
    ranked = []
    # A rare kind tells more than one that comes by the hundred every night.
    for (_, kind), alike in sorted(kinds.items(), key=lambda entry: (entry[0][0], len(entry[1]), entry[0][1])):
        alike.sort(key=lambda alert: (-alert.weight, alert.item_id, alert.location_id, alert.message))
        if (rest := len(alike) - SHOWN_OF_A_KIND) > 1:
            message = f"{rest:,} more {kind.replace('_', ' ')} alerts, with less at stake."
            alike[SHOWN_OF_A_KIND:] = [Alert(alike[0].severity, kind, message)]
        ranked += alike
    return ranked


def alert_line(alert: Alert) -> str:
    subject = " at ".join(part for part in (alert.item_id, alert.location_id) if part)
    return f"{subject}: {alert.message}" if subject else alert.message
