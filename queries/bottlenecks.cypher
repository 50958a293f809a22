// Clusters on many shortest paths between other nodes (GDS: betweenness).
// In a graph of more than $sample nodes, only paths from that many sampled nodes count.
// $graph (text): the graph's name
// $projection (text): a name for the projection, which the last statement drops
// $sample (integer) = 1000: the most nodes to start paths from
// $limit (integer) = 20: the most rows
MATCH (source:Start|Cluster {graph: $graph})-[:NEXT]->(target) WHERE source <> target
WITH source, target ORDER BY source.id, target.id, target.value
RETURN gds.graph.project($projection, source, target, {}, {readConcurrency: 1}).nodeCount AS nodes;
CALL gds.betweenness.stream($projection, {samplingSize: $sample, samplingSeed: 42, concurrency: 1})
YIELD nodeId, score
WITH gds.util.asNode(nodeId) AS cluster, score WHERE cluster:Cluster
RETURN cluster.id AS cluster, cluster.text AS text, cluster.rollouts AS rollouts,
       round(score, 3) AS betweenness
ORDER BY betweenness DESC, cluster LIMIT $limit;
CALL gds.graph.drop($projection, false) YIELD graphName RETURN graphName
