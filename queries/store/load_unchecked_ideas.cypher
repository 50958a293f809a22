// The ideas that store format 2 reported, each with the rollout and the index of its steps.
MATCH (idea:Idea {cotgraph_build: $build}) WHERE idea.kind IS NULL
MATCH (idea)<-[:SAYS]-(step:Step)<-[:HAS_STEP]-(rollout:Rollout)
WITH idea, rollout, step ORDER BY rollout.ordinal, step.index
RETURN idea {.id, .text, .outcome, .finding} AS fields,
       collect(rollout.ordinal) AS ordinals, collect(step.index) AS indices
