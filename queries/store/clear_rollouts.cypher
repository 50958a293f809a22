// Deletes some of a draft's rollouts with their steps.
MATCH (rollout:Rollout {cotgraph_build: $build}) WITH rollout LIMIT 100
CALL (rollout) { MATCH (rollout)-[:HAS_STEP]->(step:Step) DETACH DELETE step }
DETACH DELETE rollout RETURN count(*) AS deleted
