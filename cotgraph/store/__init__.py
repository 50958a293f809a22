"""Neo4j: the only package that imports its driver.

database, migrations   the connection, and the store's format
graphs, studies        which there are, and how one appears, changes and goes in one transaction
read, write            a whole graph
append, change         adding rollouts to one, and changing its levels, tags, ideas and prefixes
querying, console      named queries and users' Cypher, with `guard`, `hints` and `projections`
"""
