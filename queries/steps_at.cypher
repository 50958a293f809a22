// Given steps of given rollouts, each between the step before it and the step after.
// $graph (text): the graph's name
// $ordinals (integers): the rollouts, such as 0,7
// $indices (integers): a step of each, such as 3,12
UNWIND range(0, size($ordinals) - 1) AS at
MATCH (rollout:Rollout {graph: $graph, ordinal: $ordinals[at]})
MATCH (rollout)-[:HAS_STEP]->(step:Step {index: $indices[at]})
RETURN rollout.ordinal AS ordinal, step.index AS index,
       [(before:Step)-[:THEN]->(step) | before.text][0] AS before, step.text AS text,
       [(step)-[:THEN]->(after:Step) | after.text][0] AS after
ORDER BY at
