// For each of some builds, its tags.
UNWIND $builds AS build
RETURN COLLECT {
  MATCH (tag:Tag {cotgraph_build: build})
  RETURN [tag.name, COLLECT {
    MATCH (tag)<-[:TAGGED]-(step:Step)<-[:HAS_STEP]-(rollout:Rollout) RETURN [rollout.ordinal, step.index]
  }]
} AS tags
