// Stores all of a build's ideas, unless another command was first. Gives those that are stored,
// and no row if the graph has been rebuilt or added to.
MATCH (:Graph {cotgraph_build: $build, rollouts: $rollouts})
CALL () {
  MATCH (old:CotgraphIdeaSet {cotgraph_build: $build}) WHERE old.rollouts <> $rollouts DELETE old
}
MERGE (set:CotgraphIdeaSet {cotgraph_build: $build, rollouts: $rollouts})
SET set.packed = coalesce(set.packed, $arrays)
RETURN set.packed AS arrays
