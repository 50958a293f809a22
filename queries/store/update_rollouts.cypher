// Sets properties on each rollout: $rows has a map for each ordinal.
MATCH (node:Rollout {cotgraph_build: $build}) SET node += $rows[node.ordinal]
