// Where the steps of each rollout start and end.
MATCH (rollout:Rollout {cotgraph_build: $build})
CALL (rollout) {
  MATCH (rollout)-[:HAS_STEP]->(step:Step) WITH step ORDER BY step.index
  RETURN collect(step.start) AS starts, collect(step.end) AS ends
}
RETURN rollout.reasoning AS reasoning, starts, ends ORDER BY rollout.ordinal
