// Sets properties on each theme: $rows has a map for each id.
MATCH (node:Theme {cotgraph_build: $build}) SET node += $rows[node.id]
