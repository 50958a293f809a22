// Sets properties on each cluster: $rows has a map for each id.
MATCH (node:Cluster {cotgraph_build: $build}) SET node += $rows[node.id]
