// The steps of a cluster, each with its rollout and its place there.
// $graph (text): the graph's name
// $cluster (integer): the cluster's id
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
// $limit (integer) = 100: the most rows
MATCH (:Cluster {graph: $graph, id: $cluster})<-[:IN_CLUSTER]-(step:Step)<-[:HAS_STEP]-(rollout:Rollout)
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
RETURN rollout.ordinal AS ordinal, rollout.id AS rollout, rollout.model AS model,
       rollout.answer AS answer, rollout.correct AS correct,
       step.index AS index, step.text AS text, step.start AS start, step.end AS end
ORDER BY ordinal, index LIMIT $limit
