// The element ids of a build's small nodes, and of the clusters $clusters.
CALL () {
  MATCH (node:Start|Answer|Theme|Strategy|Role|Tag {cotgraph_build: $build}) RETURN node
  UNION ALL UNWIND $clusters AS id
  MATCH (node:Cluster {graph: $graph, id: id}) WHERE node.cotgraph_build = $build RETURN node
}
RETURN labels(node)[0] AS label, coalesce(node.id, node.value, node.name) AS key, elementId(node) AS node
