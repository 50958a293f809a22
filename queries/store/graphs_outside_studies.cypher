// The graphs that no study made.
MATCH (graph:Graph) WHERE graph.cotgraph_build IS NOT NULL
  AND NOT EXISTS { (:Study)-[includes:INCLUDES]->(graph) WHERE coalesce(includes.owns, true) }
RETURN properties(graph) AS graph ORDER BY graph.name
