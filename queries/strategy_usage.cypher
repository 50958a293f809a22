// How many rollouts use each strategy, and how many of the graded ones are right.
// $graph (text): the graph's name
// $level (strategy|theme|role) = "strategy": which level to read
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
MATCH (rollout:Rollout {graph: $graph})
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
WITH collect(rollout) AS group
MATCH (node:Strategy|Theme|Role {graph: $graph}) WHERE toLower(labels(node)[0]) = $level
CALL (group, node) {
  UNWIND group AS rollout
  WITH rollout WHERE node.id IN rollout[CASE $level WHEN 'strategy' THEN 'algorithm' ELSE $level + '_path' END]
  RETURN count(rollout) AS rollouts, avg(toInteger(rollout.correct)) AS accuracy,
         count(rollout.correct) AS graded,
         count(rollout) - count(coalesce(rollout.answer, rollout.correct)) AS unanswered
}
RETURN node.id AS strategy, rollouts, toFloat(rollouts) / size(group) AS share, accuracy,
       graded, unanswered, coalesce(node.label, node.description) AS description
ORDER BY coalesce(node.ordinal, node.id)
