// The clusters that most rollouts pass through.
// $graph (text): the graph's name
// $theme (integer) = null: only the clusters of this theme
// $limit (integer) = 20: the most rows
MATCH (cluster:Cluster {graph: $graph})-[:IN_THEME]->(theme:Theme)
WHERE $theme IS NULL OR theme.id = $theme
RETURN cluster.id AS cluster, cluster.text AS text, cluster.rollouts AS rollouts,
       cluster.steps AS steps, cluster.graded AS graded, cluster.p_correct AS p_correct,
       cluster.entropy AS entropy, cluster.role AS role
ORDER BY rollouts DESC, cluster LIMIT $limit
