// Gives each rollout its spans, and puts each cluster into its theme.
CALL () {
  MATCH (rollout:Rollout {cotgraph_build: $build})
  SET rollout.theme_path = $labels[rollout.ordinal], rollout.theme_starts = $starts[rollout.ordinal]
}
WITH COLLECT { MATCH (theme:Theme {cotgraph_build: $build}) RETURN theme ORDER BY theme.id } AS themes
MATCH (cluster:Cluster {cotgraph_build: $build})
WITH cluster, themes[$of_cluster[cluster.id]] AS theme
CREATE (cluster)-[:IN_THEME]->(theme)
