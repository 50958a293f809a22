// For each of some builds, its strategies in order.
UNWIND $builds AS build
RETURN COLLECT {
  MATCH (strategy:Strategy {cotgraph_build: build})
  RETURN [strategy.id, strategy.description, strategy.cues] ORDER BY strategy.ordinal
} AS strategies
