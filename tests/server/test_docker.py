"""What the Docker files promise, as far as it can be read without an engine."""

import json
import re
from pathlib import Path

import yaml

DOCKER = Path(__file__).parents[2] / "docker"

COMPOSE = yaml.safe_load((DOCKER / "compose.yaml").read_text())
NEO4J, DASHBOARD = (COMPOSE["services"][name] for name in ("neo4j", "dashboard"))


def test_every_port_is_published_on_loopback():
    services = COMPOSE["services"].values()
    ports = [port for service in services for port in service["ports"]]
    assert ports == ["127.0.0.1:7687:7687", "127.0.0.1:8501:8501"]
    assert not any("network_mode" in service for service in services)


def test_there_is_no_default_password():
    required = r"\$\{NEO4J_PASSWORD:\?[^}]+\}"
    assert re.fullmatch(f"neo4j/{required}", NEO4J["environment"]["NEO4J_AUTH"])
    assert re.fullmatch(required, DASHBOARD["environment"]["NEO4J_PASSWORD"])


def test_the_dashboard_waits_until_gds_answers():
    assert json.loads(NEO4J["environment"]["NEO4J_PLUGINS"]) == ["graph-data-science"]
    assert "gds.version()" in NEO4J["healthcheck"]["test"][-1]
    assert DASHBOARD["depends_on"]["neo4j"]["condition"] == "service_healthy"
    assert DASHBOARD["environment"]["NEO4J_URI"] == "bolt://neo4j:7687"


def test_graphs_and_caches_lie_in_named_volumes():
    assert "graphs:/data" in NEO4J["volumes"]
    assert "cache:/cache" in DASHBOARD["volumes"]
    assert {"graphs", "cache"} <= set(COMPOSE["volumes"])


def test_the_image_is_built_from_files_that_exist_and_are_not_ignored():
    sources = re.findall(r"^COPY (?!--from)(.+) \S+$", (DOCKER / "Dockerfile").read_text(), re.M)
    names = {name for line in sources for name in line.split()}
    admitted = re.findall(r"^!(.+)", (DOCKER.parent / ".dockerignore").read_text(), re.M)
    assert names == set(admitted)
    assert all((DOCKER.parent / name).exists() for name in names)
