// The places where one strategy gives way to another: the step before, and the step after.
// $graph (text): the graph's name
// $source (text): the strategy that ends
// $target (text): the strategy that begins
// $level (strategy|theme) = "strategy": which level to read
// $property (text) = null: count only one group of rollouts: the property that defines it
// $value (text) = null: and that group's value of it
// $limit (integer) = 50: the most rows
MATCH (rollout:Rollout {graph: $graph})
WHERE ($property IS NULL OR coalesce(toString(rollout[$property]), '(none)') = $value)
WITH rollout, CASE $level WHEN 'theme' THEN rollout.theme_path ELSE rollout.algorithm END AS spans,
     CASE $level WHEN 'theme' THEN rollout.theme_starts ELSE rollout.algorithm_starts END AS starts
UNWIND range(1, coalesce(size(spans), 0) - 1) AS at
WITH rollout, starts[at] AS index
WHERE toString(spans[at - 1]) = $source AND toString(spans[at]) = $target
WITH rollout, index ORDER BY rollout.ordinal, index LIMIT $limit
MATCH (rollout)-[:HAS_STEP]->(after:Step {index: index})<-[:THEN]-(before:Step)
RETURN rollout.ordinal AS ordinal, rollout.id AS rollout, rollout.model AS model,
       index, before.text AS before, after.text AS after
ORDER BY ordinal, index
