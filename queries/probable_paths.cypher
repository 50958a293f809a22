// The most probable paths from the start to an answer (GDS: Yen on -log p).
// A path may be one that no rollout took: `rollouts` says how many took exactly it.
// $graph (text): the graph's name
// $projection (text): a name for the projection, which the last statement drops
// $answer (text) = null: where to end; by default the right answer, else the commonest
// $k (integer) = 5: how many paths
MATCH (source:Start|Cluster {graph: $graph})-[edge:NEXT]->(target) WHERE source <> target
WITH source, edge, target ORDER BY source.id, target.id, target.value
RETURN gds.graph.project($projection, source, target,
         {relationshipProperties: {cost: 1e-9 - log(edge.probability)}},
         {readConcurrency: 1}).nodeCount AS nodes;
MATCH (start:Start {graph: $graph}), (answer:Answer {graph: $graph})
WHERE $answer IS NULL OR answer.value = $answer
WITH start, answer ORDER BY coalesce(answer.correct, false) DESC, answer.rollouts DESC, answer.value
LIMIT 1
CALL gds.shortestPath.yens.stream($projection, {
  sourceNode: start, targetNode: answer, k: $k, relationshipWeightProperty: 'cost', concurrency: 1
}) YIELD index, nodeIds, totalCost
WITH answer, index, exp(1e-9 * (size(nodeIds) - 1) - totalCost) AS probability,
     gds.util.asNodes(nodeIds[1..-1]) AS clusters
WITH *, [cluster IN clusters | cluster.id] AS path
RETURN answer.value AS answer, path, probability,
       COUNT { (rollout:Rollout)-[:ANSWERED]->(answer) WHERE rollout.cluster_path = path } AS rollouts,
       [cluster IN clusters | cluster.text] AS texts
ORDER BY index;
CALL gds.graph.drop($projection, false) YIELD graphName RETURN graphName
