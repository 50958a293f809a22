// The distinct wordings in a cluster, commonest first.
// $graph (text): the graph's name
// $cluster (integer): the cluster's id
// $limit (integer) = 100: the most rows
MATCH (:Cluster {graph: $graph, id: $cluster})<-[:IN_CLUSTER]-(step:Step)<-[:HAS_STEP]-(rollout:Rollout)
RETURN step.text AS text, count(step) AS steps, count(DISTINCT rollout) AS rollouts
ORDER BY steps DESC, text LIMIT $limit
