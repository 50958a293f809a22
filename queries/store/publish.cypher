// Turns a draft into a graph, which joins the studies of the graph that it replaces.
MATCH (draft:CotgraphDraft {cotgraph_build: $build}) DELETE draft
CREATE (graph:Graph) SET graph = $fields, graph.cotgraph_build = $build, graph.revision = 0
WITH graph
MATCH (study:Study)-[old:INCLUDES]->(:Graph {cotgraph_build: $replaced})
CREATE (study)-[new:INCLUDES]->(graph) SET new = properties(old)
