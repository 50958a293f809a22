// A build's ideas or tags, each with the rollout and the index of its steps.
MATCH (node:Idea|Tag {cotgraph_build: $build}) WHERE $label IN labels(node)
OPTIONAL MATCH (node)<-[:SAYS|TAGGED]-(step:Step)<-[:HAS_STEP]-(rollout:Rollout)
WITH node, rollout, step ORDER BY rollout.ordinal, step.index
WITH node, collect(rollout.ordinal) AS ordinals, collect(step.index) AS indices
RETURN node {.*, graph: null, cotgraph_build: null} AS fields, ordinals, indices
ORDER BY node.name, node.id
