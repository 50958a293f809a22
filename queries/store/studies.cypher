// The study $name, or all of them, each with its graphs in order.
MATCH (study:Study)-[includes:INCLUDES]->(graph:Graph)
WHERE study.cotgraph_build IS NOT NULL AND ($name IS NULL OR study.name = $name)
WITH study, graph ORDER BY includes.ordinal
RETURN properties(study) AS study, collect(properties(graph)) AS graphs ORDER BY study.name
