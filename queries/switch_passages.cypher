// The places where one strategy gives way to another: the step before, and the step after.
// $graph (text): the graph's name
// $source (text): the strategy that ends
// $target (text): the strategy that begins
// $level (strategy|theme|role) = "strategy": which level to read
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
// $limit (integer) = 50: the most rows
MATCH (rollout:Rollout {graph: $graph})
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
WITH rollout, rollout[CASE $level WHEN 'strategy' THEN 'algorithm' ELSE $level + '_path' END] AS spans,
     rollout[CASE $level WHEN 'strategy' THEN 'algorithm' ELSE $level END + '_starts'] AS starts
UNWIND range(1, coalesce(size(spans), 0) - 1) AS at
WITH rollout, starts[at] AS index
WHERE toString(spans[at - 1]) = $source AND toString(spans[at]) = $target
WITH rollout, index ORDER BY rollout.ordinal, index LIMIT $limit
MATCH (rollout)-[:HAS_STEP]->(after:Step {index: index})<-[:THEN]-(before:Step)
RETURN rollout.ordinal AS ordinal, rollout.id AS rollout, rollout.model AS model,
       index, before.text AS before, after.text AS after
ORDER BY ordinal, index
