// Records that a computed part of a graph is filled in.
MATCH (graph:Graph {cotgraph_build: $build})
SET graph += $fields, graph.filled = [part IN coalesce(graph.filled, []) WHERE part <> $part] + $part
