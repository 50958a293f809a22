// The NEXT edges that most rollouts take, from one cluster to another.
// $graph (text): the graph's name
// $limit (integer) = 40: the most rows
MATCH (a:Cluster {graph: $graph})-[next:NEXT]->(b:Cluster) WHERE a <> b
RETURN a.id AS source, b.id AS target, next.rollouts AS rollouts, next.probability AS probability,
       a.text AS source_text, b.text AS target_text
ORDER BY rollouts DESC, source, target LIMIT $limit
