// For each of some builds: its rollouts without their long texts, its strategies and its tags.
UNWIND $builds AS build
RETURN COLLECT {
  MATCH (rollout:Rollout {cotgraph_build: build}) WITH rollout ORDER BY rollout.ordinal
  RETURN rollout {.*, reasoning: null, response: null, cluster_path: null, theme_path: null, theme_starts: null}
} AS rollouts, COLLECT {
  MATCH (strategy:Strategy {cotgraph_build: build})
  RETURN [strategy.id, strategy.description] ORDER BY strategy.ordinal
} AS strategies, COLLECT {
  MATCH (tag:Tag {cotgraph_build: build})
  RETURN [tag.name, COLLECT {
    MATCH (tag)<-[:TAGGED]-(step:Step)<-[:HAS_STEP]-(rollout:Rollout) RETURN [rollout.ordinal, step.index]
  }]
} AS tags
