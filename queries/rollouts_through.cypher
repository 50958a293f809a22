// Rollouts that pass through the given clusters in that order, with any steps between.
// $graph (text): the graph's name
// $clusters (integers): cluster ids, such as 3,17
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
// $limit (integer) = 100: the most rows
MATCH (rollout:Rollout {graph: $graph})
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
  AND size($clusters) = reduce(found = 0, id IN rollout.cluster_path |
        CASE WHEN id = $clusters[found] THEN found + 1 ELSE found END)
RETURN rollout.ordinal AS ordinal, rollout.id AS rollout, rollout.model AS model,
       rollout.answer AS answer, rollout.correct AS correct, rollout.steps AS steps
ORDER BY ordinal LIMIT $limit
