// How many rollouts begin in each strategy, and how many end in it.
// $graph (text): the graph's name
// $level (strategy|theme) = "strategy": which level to read
// $property (text) = null: count only one group of rollouts: the property that defines it
// $value (text) = null: and that group's value of it
MATCH (rollout:Rollout {graph: $graph})
WHERE ($property IS NULL OR coalesce(toString(rollout[$property]), '(none)') = $value)
WITH collect(CASE $level WHEN 'theme' THEN rollout.theme_path ELSE rollout.algorithm END) AS algorithms
MATCH (node:Strategy|Theme {graph: $graph}) WHERE (node:Theme) = ($level = 'theme')
RETURN node.id AS strategy,
       size([spans IN algorithms WHERE spans[0] = node.id]) AS begin,
       size([spans IN algorithms WHERE spans[-1] = node.id]) AS end
ORDER BY coalesce(node.ordinal, node.id)
