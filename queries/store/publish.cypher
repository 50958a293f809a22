// One graph for each row. It takes the place in all studies of the graph that it replaces.
// A graph that was only clustered carries on that one's revisions, and is no new member.
// A study goes on owning only a graph that was built from its own, and not another in its place.
UNWIND $rows AS row
CREATE (graph:Graph) SET graph = row.fields
WITH graph, row
MATCH (study:Study)-[old:INCLUDES]->(:Graph {cotgraph_build: row.replaced})
CREATE (study)-[new:INCLUDES]->(graph) SET new = properties(old)
SET new.owns = old.owns AND row.succeeds
DELETE old
WITH DISTINCT study, graph.revision = 0 AS is_new WHERE is_new
SET study.revision = study.revision + 1
