FROM python:3.11-slim-bookworm AS build
COPY pyproject.toml README.md /source/
COPY restock /source/restock
RUN python -m venv /opt/restock \
    && /opt/restock/bin/pip install --no-cache-dir "/source[postgresql,mysql]"

FROM python:3.11-slim-bookworm
# LightGBM's wheel needs the system's OpenMP library.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home restock \
    && install -d -o restock /data
COPY --from=build /opt/restock /opt/restock
ENV PATH=/opt/restock/bin:$PATH RESTOCK_CONFIG=/data/config.yaml
# By number, so that Kubernetes can tell that it is not root.
USER 10001
WORKDIR /data
# A new container has two hours to publish its first run.
HEALTHCHECK --interval=5m --timeout=90s --start-period=2h CMD ["restock", "status"]
CMD ["restock", "schedule"]
