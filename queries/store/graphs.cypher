// The graphs that cotgraph wrote.
MATCH (graph:Graph) WHERE graph.cotgraph_build IS NOT NULL
RETURN properties(graph) AS graph ORDER BY graph.name
