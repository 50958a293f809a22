// Projects some of a graph's clusters, themes, strategies or roles, and the given edges between them.
CALL () {
  UNWIND $ids AS id MATCH (node:Cluster {graph: $graph, id: id}) WHERE $level = 'cluster' RETURN node
  UNION ALL UNWIND $ids AS id MATCH (node:Theme|Strategy|Role {graph: $graph, id: id})
  WHERE toLower(labels(node)[0]) = $level RETURN node
}
WITH collect(node) AS nodes
UNWIND range(0, size(nodes) + size($edges) - 1) AS row
WITH nodes, row, CASE WHEN row >= size(nodes) THEN $edges[row - size(nodes)] END AS edge
RETURN gds.graph.project($projection, nodes[coalesce(edge.source, row)], nodes[edge.target],
         {relationshipProperties: {count: coalesce(edge.count, 0), rollouts: coalesce(edge.rollouts, 0),
           probability: coalesce(edge.probability, 0.0), cost: coalesce(edge.cost, 0.0)}},
         {undirectedRelationshipTypes: CASE WHEN $undirected THEN ['*'] ELSE [] END,
          readConcurrency: 1}).nodeCount AS nodes
