// The rollouts that change strategy most often.
// $graph (text): the graph's name
// $level (strategy|theme) = "strategy": which level to read
// $property (text) = null: count only one group of rollouts: the property that defines it
// $value (text) = null: and that group's value of it
// $limit (integer) = 20: the most rows
MATCH (rollout:Rollout {graph: $graph})
WHERE ($property IS NULL OR coalesce(toString(rollout[$property]), '(none)') = $value)
WITH rollout, CASE $level WHEN 'theme' THEN rollout.theme_path ELSE rollout.algorithm END AS spans WHERE size(spans) > 1
RETURN rollout.ordinal AS ordinal, rollout.id AS rollout, rollout.model AS model,
       size(spans) - 1 AS switches,
       size([at IN range(1, size(spans) - 1) WHERE spans[at] IN spans[..at]]) AS returns,
       reduce(text = toString(spans[0]), id IN spans[1..] | text + ' > ' + toString(id)) AS algorithm,
       rollout.correct AS correct
ORDER BY switches DESC, ordinal LIMIT $limit
