// Deletes what is left of a draft, and the draft itself.
MATCH (node:Theme|Strategy|Role|Idea|Tag|Start|Answer|CotgraphHidden|CotgraphDraft {cotgraph_build: $build})
DETACH DELETE node RETURN count(*) AS deleted
