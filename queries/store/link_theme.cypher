// Gives each rollout its spans, and puts each cluster into its theme.
MATCH (rollout:Rollout {cotgraph_build: $build})
SET rollout.theme_path = $labels[rollout.ordinal], rollout.theme_starts = $starts[rollout.ordinal]
WITH count(*) AS rollouts
MATCH (cluster:Cluster {cotgraph_build: $build})
MATCH (theme) WHERE elementId(theme) = $nodes[$of_cluster[cluster.id]]
CREATE (cluster)-[:IN_THEME]->(theme)
