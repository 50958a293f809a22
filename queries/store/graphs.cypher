// The graphs that cotgraph wrote.
MATCH (graph:Graph) WHERE graph.cotgraph_build IS NOT NULL AND ($name IS NULL OR graph.name = $name)
RETURN properties(graph) AS graph ORDER BY graph.name
