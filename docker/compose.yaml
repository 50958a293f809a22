# Neo4j with GDS, and the dashboard. docs/database.md says how to run it.
name: cotgraph

services:
  neo4j:
    image: neo4j:5.26-community
    restart: unless-stopped
    stop_grace_period: 1m
    ports:
      - "127.0.0.1:7687:7687"
    environment:
      NEO4J_AUTH: "neo4j/${NEO4J_PASSWORD:?choose a password and put it in docker/.env}"
      NEO4J_PLUGINS: '["graph-data-science"]'
      NEO4J_dbms_security_procedures_unrestricted: "gds.*"
      NEO4J_server_http_enabled: "false"
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      NEO4J_internal_dbms_cypher__ip__blocklist: "0.0.0.0/0,::/0"
      NEO4J_db_tx__log_preallocate: "false"
      NEO4J_db_tx__log_rotation_retention__policy: keep_none
      NEO4J_server_memory_heap_max__size: 2688m
      NEO4J_server_memory_pagecache_size: 896m
    volumes:
      - graphs:/data
      - logs:/logs
      - plugins:/plugins
    healthcheck:
      # The image starts without GDS when that download fails, so an open port proves too little.
      test:
        - CMD-SHELL
        - NEO4J_USERNAME=neo4j NEO4J_PASSWORD="$${NEO4J_AUTH#*/}" cypher-shell "RETURN gds.version()"
      interval: 30s
      timeout: 20s
      start_period: 5m
      retries: 3

  dashboard:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    restart: unless-stopped
    init: true
    depends_on:
      neo4j:
        condition: service_healthy
    ports:
      # The dashboard has no log-in: whoever reaches this port reads every graph.
      - "127.0.0.1:8501:8501"
    environment:
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_PASSWORD: "${NEO4J_PASSWORD:?choose a password and put it in docker/.env}"
    volumes:
      - cache:/cache

volumes:
  graphs:
  logs:
  plugins:
  cache:
