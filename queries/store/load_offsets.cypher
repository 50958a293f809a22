// For each of some builds, each rollout's reasoning, and where its steps start and end, in turn.
UNWIND $builds AS build
RETURN COLLECT {
  MATCH (rollout:Rollout {cotgraph_build: build}) WITH rollout ORDER BY rollout.ordinal
  RETURN [rollout.reasoning, rollout.cotgraph_offsets]
} AS rollouts
