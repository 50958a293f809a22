"""The managed database: a private Neo4j with GDS that is installed and started on demand."""

from cotgraph.server.lifecycle import Status, running, start, status, stop

__all__ = ["Status", "running", "start", "status", "stop"]
