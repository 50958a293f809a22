// Deletes what is left of a draft, and the draft itself.
MATCH (node:Theme|Strategy|Start|Answer|CotgraphDraft {cotgraph_build: $build})
DETACH DELETE node RETURN count(*) AS deleted
