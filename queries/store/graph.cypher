// The graph of a name, if cotgraph wrote one.
MATCH (graph:Graph {name: $name}) WHERE graph.cotgraph_build IS NOT NULL
RETURN properties(graph) AS graph
