// The graphs that go with a study: those in no other study that it made, or with $all any of those.
MATCH (study:Study {cotgraph_build: $study})-[includes:INCLUDES]->(graph:Graph)
WHERE ($all OR includes.owns) AND COUNT { (:Study)-[:INCLUDES]->(graph) } = 1
RETURN collect(graph {.name, .cotgraph_build, .rollouts}) AS graphs
