// Gives each rollout its algorithm, and each step the strategy of its span.
MATCH (strategy:Strategy {cotgraph_build: $build})
WITH strategy ORDER BY strategy.ordinal
WITH collect(strategy) AS strategies
MATCH (rollout:Rollout {cotgraph_build: $build})
WITH rollout, [label IN $labels[rollout.ordinal] | strategies[label]] AS spans,
     $starts[rollout.ordinal] AS starts
SET rollout.algorithm = [strategy IN spans | strategy.id], rollout.algorithm_starts = starts
WITH rollout, spans, starts
MATCH (rollout)-[:HAS_STEP]->(step:Step) WHERE step.index >= starts[0]
WITH step, spans[size([start IN starts WHERE start <= step.index]) - 1] AS strategy
CREATE (step)-[:USES]->(strategy)
