// The graphs that have one of some names.
UNWIND $names AS name
MATCH (graph:Graph {name: name}) WHERE graph.cotgraph_build IS NOT NULL
RETURN properties(graph) AS graph
