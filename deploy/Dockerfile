# One image for every service but PostgreSQL. Build it from the repository's root.
FROM python:3.11.13-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml constraints.txt README.md LICENSE /src/
COPY core /src/core
COPY plugins /src/plugins
COPY flows /src/flows
# Add your own plugins to this line, so that the runner and the Dask workers all have them.
RUN pip install --no-cache-dir -c /src/constraints.txt "/src[server,dask,xgboost,catboost]"

# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --create-home outsample \
    && install -d -o outsample /var/lib/outsample
USER outsample
WORKDIR /home/outsample
