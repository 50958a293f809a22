// For each of some builds, its rollouts in order, without their long texts.
UNWIND $builds AS build
RETURN COLLECT {
  MATCH (rollout:Rollout {cotgraph_build: build}) WITH rollout ORDER BY rollout.ordinal
  RETURN rollout {.*, reasoning: null, response: null, cotgraph_results: null, cotgraph_whole: null, cotgraph_offsets: null}
} AS rollouts
