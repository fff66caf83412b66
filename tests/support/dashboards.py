from pathlib import Path

DASHBOARDS = Path(__file__).parents[2] / "sql" / "dashboards"


def dashboard_queries(shop):
    return {path.stem: shop.query(path.read_text()) for path in DASHBOARDS.glob("*.sql")}
