// Each study's graphs by name.
MATCH (study:Study)-[:INCLUDES]->(graph:Graph) WHERE study.cotgraph_build IS NOT NULL
RETURN study.name AS study, collect(graph.name) AS graphs ORDER BY study
