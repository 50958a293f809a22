// The rollouts that change strategy most often.
// $graph (text): the graph's name
// $level (strategy|theme|role) = "strategy": which level to read
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
// $limit (integer) = 20: the most rows
MATCH (rollout:Rollout {graph: $graph})
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
WITH rollout, rollout[CASE $level WHEN 'strategy' THEN 'algorithm' ELSE $level + '_path' END] AS spans WHERE size(spans) > 1
RETURN rollout.ordinal AS ordinal, rollout.id AS rollout, rollout.model AS model,
       size(spans) - 1 AS switches,
       size([at IN range(1, size(spans) - 1) WHERE spans[at] IN spans[..at]]) AS returns,
       reduce(text = toString(spans[0]), id IN spans[1..] | text + ' > ' + toString(id)) AS algorithm,
       rollout.correct AS correct
ORDER BY switches DESC, ordinal LIMIT $limit
