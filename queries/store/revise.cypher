// Records that a graph's labels changed. No row if the graph is gone.
MATCH (graph:Graph {cotgraph_build: $build})
SET graph += $fields, graph.revision = graph.revision + 1 RETURN graph.name AS name
