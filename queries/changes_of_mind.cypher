// From which answer to which rollouts change their minds, how late, and how often for good.
// $graph (text): the graph's name
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
MATCH (rollout:Rollout {graph: $graph})
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
UNWIND range(1, rollout.changes) AS at
RETURN rollout.leaning_path[at - 1] AS from, rollout.leaning_path[at] AS to, count(*) AS count,
       count(DISTINCT rollout) AS rollouts, sum(toInteger(at = rollout.changes)) AS for_good,
       avg((rollout.leaning_starts[at] + 1.0) / rollout.steps) AS position
ORDER BY count DESC, from, to
