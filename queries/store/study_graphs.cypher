// A study's graphs in order: all of them, or the first $limit.
MATCH (study:Study {name: $name})-[includes:INCLUDES]->(graph:Graph) WHERE study.cotgraph_build IS NOT NULL
WITH graph ORDER BY includes.ordinal LIMIT coalesce($limit, 2147483647)
RETURN collect(properties(graph)) AS graphs
