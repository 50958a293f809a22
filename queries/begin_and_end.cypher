// How many rollouts begin in each strategy, and how many end in it.
// $graph (text): the graph's name
// $level (strategy|theme) = "strategy": which level to read
// $property (text) = null: count only one group of rollouts: the property that defines it
// $value (text) = null: and that group's value of it
MATCH (rollout:Rollout {graph: $graph})
WHERE ($property IS NULL OR coalesce(toString(rollout[$property]), '(none)') = $value)
WITH collect(CASE $level WHEN 'theme' THEN rollout.theme_path ELSE rollout.algorithm END) AS algorithms
MATCH (strategy:Strategy|Theme {graph: $graph}) WHERE (strategy:Theme) = ($level = 'theme')
RETURN strategy.id AS strategy,
       size([spans IN algorithms WHERE spans[0] = strategy.id]) AS begin,
       size([spans IN algorithms WHERE spans[-1] = strategy.id]) AS end
ORDER BY coalesce(strategy.ordinal, strategy.id)
