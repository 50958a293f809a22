"""Neo4j: the only package that imports its driver.

database, migrations         the connection, and the store's format
graphs, studies              which there are, and how one appears, changes and goes
read, write                  a whole graph
read_study, write_problems   many graphs at once, which need no clusters
append, change               adding rollouts to a clustered graph, and changing a graph's labels
querying, console            named queries and users' Cypher, with `guard`, `hints` and `projections`
"""
