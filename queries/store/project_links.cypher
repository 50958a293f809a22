// Projects $count numbered nodes and weighted, undirected edges between them, in a fixed order.
UNWIND range(0, $count + size($sources) - 1) AS row
WITH row, CASE WHEN row >= $count THEN row - $count END AS at
RETURN gds.graph.project($projection, coalesce($sources[at], row), $targets[at],
         {relationshipProperties: {weight: coalesce($weights[at], 0.0)}},
         {undirectedRelationshipTypes: ['*'], readConcurrency: 1}).nodeCount AS nodes
