// All ideas that were found in a build, if it has had no rollouts added since.
MATCH (set:CotgraphIdeaSet {cotgraph_build: $build, rollouts: $rollouts})
RETURN set.packed AS arrays
