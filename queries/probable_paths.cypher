// The most probable paths from the start to an answer (GDS: Yen on -log p).
// A path may be one that no rollout took: `rollouts` says how many took exactly it.
// $graph (text): the graph's name
// $projection (text): a name for the projection, which the last statement drops
// $answer (text) = null: where to end; by default the right answer, else the commonest
// $k (integer) = 5: how many paths
// $taken (boolean) = false: only paths that a rollout took
MATCH (source:Start|Cluster {graph: $graph})-[edge:NEXT]->(target) WHERE source <> target AND (source:Start OR NOT $taken)
WITH source, edge, target ORDER BY source.id, target.id, target.value
RETURN gds.graph.project($projection, source, target,
         {relationshipProperties: {cost: 1e-9 - log(edge.probability)}},
         {readConcurrency: 1}).nodeCount AS nodes;
MATCH (start:Start {graph: $graph}), (answer:Answer {graph: $graph})
WHERE $answer IS NULL OR answer.value = $answer
WITH start, answer ORDER BY coalesce(answer.correct, false) DESC, answer.rollouts DESC, answer.value
LIMIT 1
CALL (start, answer) {
  WITH * WHERE NOT $taken
  CALL gds.shortestPath.yens.stream($projection, {
    sourceNode: start, targetNode: answer, k: $k, relationshipWeightProperty: 'cost', concurrency: 1
  }) YIELD nodeIds, totalCost
  RETURN gds.util.asNodes(nodeIds[1..-1]) AS clusters, totalCost - 1e-9 * (size(nodeIds) - 1) AS cost
  UNION ALL
  MATCH (rollout:Rollout)-[:ANSWERED]->(answer) WHERE $taken
  WITH DISTINCT rollout.cluster_path AS ids
  WITH COLLECT { UNWIND ids AS id MATCH (c:Cluster {graph: $graph, id: id}) RETURN c } AS clusters
  UNWIND range(0, size(clusters)) AS at
  WITH clusters, ([start] + clusters)[at] AS a, coalesce(clusters[at], answer) AS b
  MATCH (a)-[edge:NEXT]->(b)
  RETURN clusters, -sum(log(edge.probability)) AS cost
}
WITH answer, clusters, cost, [cluster IN clusters | cluster.id] AS path ORDER BY cost, path LIMIT $k
RETURN answer.value AS answer, path, exp(-cost) AS probability,
       COUNT { (rollout:Rollout)-[:ANSWERED]->(answer) WHERE rollout.cluster_path = path } AS rollouts,
       [cluster IN clusters | cluster.text] AS texts;
CALL gds.graph.drop($projection, false) YIELD graphName RETURN graphName
