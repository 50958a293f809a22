// Rollouts with their steps.
UNWIND $rows AS row
MATCH (answer) WHERE elementId(answer) = row.answer
CREATE (rollout:Rollout)-[:ANSWERED]->(answer)
SET rollout = row.fields, rollout.cotgraph_build = $build
WITH rollout, row
CALL (rollout, row) {
  UNWIND range(0, size(row.steps) - 1) AS index
  MATCH (cluster) WHERE elementId(cluster) = row.clusters[index]
  CREATE (rollout)-[:HAS_STEP]->(step:Step)-[:IN_CLUSTER]->(cluster) SET step = row.steps[index]
  WITH step ORDER BY index
  WITH collect(step) AS steps
  UNWIND range(1, size(steps) - 1) AS index
  WITH steps[index - 1] AS earlier, steps[index] AS later
  CREATE (earlier)-[:THEN]->(later)
}
