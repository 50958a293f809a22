// Clusters by the entropy of right and wrong among their graded rollouts.
// At 0 all of them end alike; at 1 half are right.
// $graph (text): the graph's name
// $order (low|high) = "low": which end comes first
// $min_rollouts (integer) = 5: leave out clusters with fewer graded rollouts
// $limit (integer) = 20: the most rows
MATCH (cluster:Cluster {graph: $graph})
WHERE cluster.graded >= $min_rollouts AND cluster.entropy IS NOT NULL
RETURN cluster.id AS cluster, cluster.text AS text, cluster.rollouts AS rollouts,
       cluster.steps AS steps, cluster.graded AS graded, cluster.p_correct AS p_correct,
       cluster.entropy AS entropy, cluster.role AS role
ORDER BY CASE $order WHEN 'high' THEN -entropy ELSE entropy END, rollouts DESC, cluster
LIMIT $limit
