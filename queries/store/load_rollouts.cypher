// For each of some builds, its rollouts in order, without the labels of their steps.
// With $sources, a list of [model, checkpoint], only the rollouts of those.
UNWIND $builds AS build
RETURN COLLECT {
  MATCH (rollout:Rollout {cotgraph_build: build})
  WHERE $sources IS NULL OR [coalesce(rollout.model, ''), coalesce(rollout.checkpoint, '')] IN $sources
  WITH rollout ORDER BY rollout.ordinal
  RETURN rollout {.*, cotgraph_offsets: null, cluster_path: null, role_path: null, role_starts: null,
                  theme_path: null, theme_starts: null}
} AS rollouts
