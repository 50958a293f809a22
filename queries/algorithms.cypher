// The commonest sequences of strategies, with their accuracy. (none) met no cue.
// $graph (text): the graph's name
// $level (strategy|theme) = "strategy": which level to read
// $property (text) = null: count only one group of rollouts: the property that defines it
// $value (text) = null: and that group's value of it
// $limit (integer) = 20: the most rows
MATCH (rollout:Rollout {graph: $graph})
WHERE ($property IS NULL OR coalesce(toString(rollout[$property]), '(none)') = $value)
WITH rollout, CASE $level WHEN 'theme' THEN rollout.theme_path ELSE rollout.algorithm END AS spans WHERE spans IS NOT NULL
RETURN coalesce(reduce(text = toString(spans[0]), id IN spans[1..] | text + ' > ' + toString(id)), '(none)') AS algorithm,
       count(rollout) AS rollouts, avg(toInteger(rollout.correct)) AS accuracy,
       count(rollout.correct) AS graded, count(rollout) - count(rollout.answer) AS unanswered
ORDER BY rollouts DESC, algorithm LIMIT $limit
