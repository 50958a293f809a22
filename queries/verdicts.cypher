// What the judge said of the pairs that touch a cluster: why steps were merged, or kept apart.
// $graph (text): the graph's name
// $cluster (integer): the cluster's id
// $limit (integer) = 100: the most rows
MATCH (:Cluster {graph: $graph, id: $cluster})-[verdict:JUDGED]-(:Cluster)
WITH DISTINCT verdict, startNode(verdict) AS a, endNode(verdict) AS b
RETURN verdict.source_text AS text, verdict.target_text AS other_text, verdict.same AS same,
       a = b AS merged, CASE a.id WHEN $cluster THEN b.id ELSE a.id END AS other_cluster,
       verdict.judge AS judge
ORDER BY merged DESC, same DESC, text, other_text LIMIT $limit
