// Puts new themes or strategies into their graph.
MATCH (node:Theme|Strategy {cotgraph_build: $build}) SET node.graph = $name
