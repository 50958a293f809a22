// The runs of clusters that most rollouts really took.
// $graph (text): the graph's name
// $length (integer) = 3: clusters in a run; 0 for whole rollouts
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
// $limit (integer) = 20: the most rows
MATCH (rollout:Rollout {graph: $graph})
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
CALL (rollout) {
  WITH rollout.cluster_path AS whole,
       CASE WHEN $length > 0 THEN $length ELSE rollout.steps END AS length
  UNWIND range(0, size(whole) - length) AS first
  // A copy, as a slice would keep its whole list in memory.
  RETURN DISTINCT [at IN range(first, first + length - 1) | whole[at]] AS path
}
WITH path, count(rollout) AS rollouts, avg(toInteger(rollout.correct)) AS accuracy,
     count(rollout.correct) AS graded,
     count(rollout) - count(coalesce(rollout.answer, rollout.correct)) AS unanswered
ORDER BY rollouts DESC, path LIMIT $limit
RETURN path, rollouts, accuracy, graded, unanswered,
       COLLECT {
         UNWIND range(0, size(path) - 1) AS at
         MATCH (cluster:Cluster {graph: $graph, id: path[at]}) RETURN cluster.text ORDER BY at
       } AS texts
ORDER BY rollouts DESC, path
