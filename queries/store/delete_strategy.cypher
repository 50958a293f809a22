// Takes the strategy level off a build.
MATCH (node:Strategy {cotgraph_build: $build}) DETACH DELETE node
