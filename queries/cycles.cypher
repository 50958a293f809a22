// Sets of clusters that all lead to each other (GDS: strongly connected components).
// $graph (text): the graph's name
// $projection (text): a name for the projection, which the last statement drops
// $min_rollouts (integer) = 2: use only edges that this many rollouts took
// $limit (integer) = 20: the most rows
MATCH (source:Cluster {graph: $graph})
OPTIONAL MATCH (source)-[edge:NEXT]->(target:Cluster) WHERE edge.rollouts >= $min_rollouts
RETURN gds.graph.project($projection, source, target).nodeCount AS nodes;
CALL gds.scc.stream($projection) YIELD nodeId, componentId
WITH componentId, gds.util.asNode(nodeId) AS cluster ORDER BY cluster.id
WITH componentId, collect(cluster) AS members WHERE size(members) > 1
RETURN size(members) AS size, [cluster IN members | cluster.id] AS clusters,
       [cluster IN members[..3] | cluster.text] AS largest
ORDER BY size DESC, clusters LIMIT $limit;
CALL gds.graph.drop($projection, false) YIELD graphName RETURN graphName
