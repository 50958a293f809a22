// Clusters that rollouts come back to: at once (self_loops) or after other steps (returns).
// $graph (text): the graph's name
// $limit (integer) = 20: the most rows
MATCH (cluster:Cluster {graph: $graph}) WHERE cluster.steps > cluster.rollouts
OPTIONAL MATCH (cluster)-[loop:NEXT]->(cluster)
WITH cluster, coalesce(loop.count, 0) AS self_loops
RETURN cluster.id AS cluster, cluster.text AS text, cluster.rollouts AS rollouts, self_loops,
       cluster.steps - cluster.rollouts - self_loops AS returns
ORDER BY self_loops + returns DESC, cluster LIMIT $limit
