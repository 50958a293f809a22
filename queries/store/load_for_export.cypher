// For each of some builds, in order: its cues, themes, clusters, resampled prefixes, and the
// verdicts of any judge that is not $local.
UNWIND $builds AS build
RETURN COLLECT {
  MATCH (strategy:Strategy {cotgraph_build: build})
  RETURN strategy {.id, .description, .cues} ORDER BY strategy.ordinal
} AS strategies, COLLECT {
  MATCH (theme:Theme {cotgraph_build: build}) WHERE theme.named
  RETURN [theme.id, theme.label] ORDER BY theme.id
} AS theme_names, COLLECT {
  MATCH (cluster:Cluster {cotgraph_build: build})-[:IN_THEME]->(theme:Theme)
  RETURN theme.id ORDER BY cluster.id
} AS cluster_themes, COLLECT {
  MATCH (rollout:Rollout {cotgraph_build: build}) WHERE rollout.cluster_path IS NOT NULL
  RETURN rollout.cluster_path ORDER BY rollout.ordinal
} AS cluster_paths, COLLECT {
  MATCH (rollout:Rollout {cotgraph_build: build})-[:RESAMPLED]->(prefix:Prefix)
  RETURN prefix {.*, ordinal: rollout.ordinal}
  ORDER BY rollout.ordinal, prefix.end, prefix.model, prefix.drawn
} AS prefixes, COLLECT {
  MATCH (:Cluster {cotgraph_build: build})-[verdict:JUDGED]->() WHERE NOT verdict.judge IN $local
  RETURN [verdict.source_text, verdict.target_text, verdict.same] AS row ORDER BY row
} AS verdicts
