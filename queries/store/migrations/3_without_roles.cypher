// The graphs of format 1, which had no roles and leanings, and any whose roles were left half written.
MATCH (graph:Graph) WHERE graph.cotgraph_build IS NOT NULL AND NOT 'roles' IN coalesce(graph.filled, [])
RETURN graph.name AS name ORDER BY name
