# The dashboard and the command line. It has no database: NEO4J_URI names one.
FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv && python -m venv /app
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY cotgraph cotgraph
COPY ingest ingest
COPY queries queries
COPY dashboard dashboard
# The CPU build of torch is several gigabytes smaller than the default one.
RUN uv pip install --python /app --no-cache --compile-bytecode --torch-backend cpu .

FROM python:3.12-slim
RUN useradd --create-home --uid 1000 cotgraph && install -d -o cotgraph /cache /data
COPY --from=build /app /app
ENV PATH=/app/bin:$PATH \
    COTGRAPH_CACHE=/cache/cotgraph \
    HF_HOME=/cache/models \
    NUMBA_CACHE_DIR=/cache/numba
USER cotgraph
WORKDIR /data
EXPOSE 8501
ENTRYPOINT ["cotgraph"]
CMD ["dashboard", "--no-browser", "--address", "0.0.0.0", "--port", "8501"]
