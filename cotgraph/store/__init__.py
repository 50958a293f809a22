"""Neo4j: the only package that imports its drivers."""
