// Rollouts whose algorithm contains a pattern. A * in it stands for any one strategy.
// $graph (text): the graph's name
// $pattern (texts): strategies in a row, such as 1 > 0 > 1
// $exact (boolean) = false: the pattern must be the whole algorithm
// $level (strategy|theme|role) = "strategy": which level to read
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
// $limit (integer) = 100: the most rows
MATCH (rollout:Rollout {graph: $graph})
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
WITH rollout, rollout[CASE $level WHEN 'strategy' THEN 'algorithm' ELSE $level + '_path' END] AS spans
WHERE (NOT $exact OR size(spans) = size($pattern))
  AND any(first IN range(0, coalesce(size(spans), -1) - size($pattern)) WHERE
        all(at IN range(0, size($pattern) - 1) WHERE $pattern[at] IN ['*', toString(spans[first + at])]))
RETURN rollout.ordinal AS ordinal, rollout.id AS rollout, rollout.model AS model,
       reduce(text = toString(spans[0]), id IN spans[1..] | text + ' > ' + toString(id)) AS algorithm,
       rollout.answer AS answer, rollout.correct AS correct
ORDER BY ordinal LIMIT $limit
