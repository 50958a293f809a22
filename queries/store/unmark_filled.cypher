// Records that a graph's roles are being written, and are not whole yet.
MATCH (graph:Graph {cotgraph_build: $build})
SET graph.filled = [part IN coalesce(graph.filled, []) WHERE part <> 'roles']
