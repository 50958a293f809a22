// Deletes some of the steps and prefixes of some drafts, and the rollouts that are left with none.
UNWIND $builds AS build
MATCH (rollout:Rollout {cotgraph_build: build}) WITH rollout LIMIT 400
WITH collect(rollout) AS rollouts
CALL (rollouts) {
  UNWIND rollouts AS rollout
  MATCH (rollout)-[:HAS_STEP|RESAMPLED]->(part:Step|Prefix) WITH part LIMIT 20000
  DETACH DELETE part RETURN count(*) AS parts
}
FOREACH (rollout IN CASE WHEN parts < 20000 THEN rollouts ELSE [] END | DETACH DELETE rollout)
RETURN size(rollouts) AS deleted
