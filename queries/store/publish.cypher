// Turns a draft into a graph.
MATCH (draft:CotgraphDraft {cotgraph_build: $build}) DELETE draft
CREATE (graph:Graph) SET graph = $fields, graph.cotgraph_build = $build, graph.revision = 0
