// Gives each rollout its algorithm, and each step the strategy of its span.
MATCH (rollout:Rollout {cotgraph_build: $build})
WITH rollout, $labels[rollout.ordinal] AS labels, $starts[rollout.ordinal] AS starts
SET rollout.algorithm = [label IN labels | $ids[label]], rollout.algorithm_starts = starts
WITH rollout, labels, starts
MATCH (rollout)-[:HAS_STEP]->(step:Step) WHERE step.index >= starts[0]
WITH step, labels[size([start IN starts WHERE start <= step.index]) - 1] AS label
MATCH (strategy) WHERE elementId(strategy) = $nodes[label]
CREATE (step)-[:USES]->(strategy)
