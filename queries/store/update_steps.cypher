// Sets properties on the steps of some rollouts: a row has a map for each step.
UNWIND $rows AS row
MATCH (:Rollout {cotgraph_build: $build, ordinal: row.ordinal})-[:HAS_STEP]->(step:Step)
SET step += row.steps[step.index]
