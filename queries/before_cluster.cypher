// What comes directly before a cluster, and its share of the cluster's steps.
// $graph (text): the graph's name
// $cluster (integer): the cluster's id
// $limit (integer) = 20: the most rows
MATCH (this:Cluster {graph: $graph, id: $cluster})<-[edge:NEXT]-(other)
RETURN other.id AS cluster,
       coalesce(other.text, 'Answer: ' + other.value, 'Start') AS text,
       edge.count AS count, edge.rollouts AS rollouts,
       toFloat(edge.count) / this.steps AS share
ORDER BY count DESC, cluster, text LIMIT $limit
