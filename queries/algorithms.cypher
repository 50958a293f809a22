// The commonest sequences of strategies, with their accuracy. (none) met no cue.
// $graph (text): the graph's name
// $level (strategy|theme|role) = "strategy": which level to read
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
// $limit (integer) = 20: the most rows
MATCH (rollout:Rollout {graph: $graph})
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
WITH rollout, rollout[CASE $level WHEN 'strategy' THEN 'algorithm' ELSE $level + '_path' END] AS spans WHERE spans IS NOT NULL
RETURN coalesce(reduce(text = toString(spans[0]), id IN spans[1..] | text + ' > ' + toString(id)), '(none)') AS algorithm,
       count(rollout) AS rollouts, avg(toInteger(rollout.correct)) AS accuracy,
       count(rollout.correct) AS graded,
       count(rollout) - count(coalesce(rollout.answer, rollout.correct)) AS unanswered
ORDER BY rollouts DESC, algorithm LIMIT $limit
