// Gives some steps other roles. A row has a rollout's new `roles`, by the indices of their steps.
UNWIND $rows AS row
MATCH (:Rollout {cotgraph_build: $build, ordinal: row.ordinal})-[:HAS_STEP]->(step:Step)
WITH step, row.roles[toString(step.index)] AS role WHERE role IS NOT NULL
SET step.role = role
