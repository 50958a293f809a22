// The clusters that most often come just before a change of mind. `share` is of all their steps.
// $graph (text): the graph's name
// $steps (integer) = 3: how many steps before a change count
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
// $limit (integer) = 20: the most rows
MATCH (rollout:Rollout {graph: $graph})
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
UNWIND rollout.leaning_starts[1..] AS change
UNWIND [at IN range(change - $steps, change - 1) WHERE at >= 0] AS index
WITH DISTINCT rollout, index
WITH rollout.cluster_path[index] AS id, count(*) AS count, count(DISTINCT rollout) AS rollouts
MATCH (cluster:Cluster {graph: $graph, id: id}) WHERE cluster.role <> 'answer'
RETURN id AS cluster, cluster.text AS text, count, rollouts, toFloat(count) / cluster.steps AS share
ORDER BY rollouts DESC, share DESC, cluster LIMIT $limit
