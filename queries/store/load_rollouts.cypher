// A build's rollouts in order; without their long texts unless $whole.
MATCH (rollout:Rollout {cotgraph_build: $build}) WITH rollout ORDER BY rollout.ordinal
RETURN CASE WHEN $whole THEN properties(rollout)
       ELSE rollout {.*, reasoning: null, response: null} END AS fields
