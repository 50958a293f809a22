// How many rollouts use each strategy, and how many of the graded ones are right.
// $graph (text): the graph's name
// $level (strategy|theme) = "strategy": which level to read
// $property (text) = null: count only one group of rollouts: the property that defines it
// $value (text) = null: and that group's value of it
MATCH (rollout:Rollout {graph: $graph})
WHERE ($property IS NULL OR coalesce(toString(rollout[$property]), '(none)') = $value)
WITH collect(rollout) AS group
MATCH (node:Strategy|Theme {graph: $graph}) WHERE (node:Theme) = ($level = 'theme')
CALL (group, node) {
  UNWIND group AS rollout
  WITH rollout WHERE node.id IN CASE $level WHEN 'theme' THEN rollout.theme_path ELSE rollout.algorithm END
  RETURN count(rollout) AS rollouts, avg(toInteger(rollout.correct)) AS accuracy,
         count(rollout.correct) AS graded, count(rollout) - count(rollout.answer) AS unanswered
}
RETURN node.id AS strategy, rollouts, toFloat(rollouts) / size(group) AS share, accuracy,
       graded, unanswered, coalesce(node.label, node.description) AS description
ORDER BY coalesce(node.ordinal, node.id)
