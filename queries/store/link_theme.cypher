// Puts each cluster from the id $first on into its theme, and out of the one that it was in.
WITH COLLECT { MATCH (theme:Theme {cotgraph_build: $build}) RETURN theme ORDER BY theme.id } AS themes
MATCH (cluster:Cluster {cotgraph_build: $build}) WHERE cluster.id >= $first
CALL (cluster) { MATCH (cluster)-[old:IN_THEME]->() DELETE old }
WITH cluster, themes[$of_cluster[cluster.id - $first]] AS theme
CREATE (cluster)-[:IN_THEME]->(theme)
