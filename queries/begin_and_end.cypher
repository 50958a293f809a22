// How many rollouts begin in each strategy, and how many end in it.
// $graph (text): the graph's name
// $level (strategy|theme|role) = "strategy": which level to read
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
MATCH (rollout:Rollout {graph: $graph})
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
WITH collect(rollout[CASE $level WHEN 'strategy' THEN 'algorithm' ELSE $level + '_path' END]) AS algorithms
MATCH (node:Strategy|Theme|Role {graph: $graph}) WHERE toLower(labels(node)[0]) = $level
RETURN node.id AS strategy,
       size([spans IN algorithms WHERE spans[0] = node.id]) AS begin,
       size([spans IN algorithms WHERE spans[-1] = node.id]) AS end
ORDER BY coalesce(node.ordinal, node.id)
