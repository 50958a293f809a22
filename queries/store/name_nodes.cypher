// Puts the nodes of some builds into the graph $name, or with null takes them out of theirs.
UNWIND $builds AS build
CALL (build) {
  MATCH (node:Rollout {cotgraph_build: build}) RETURN node
  UNION ALL MATCH (node:Cluster {cotgraph_build: build}) RETURN node
  UNION ALL MATCH (node:Theme|Strategy|Role|Idea|Tag|Start|Answer {cotgraph_build: build}) RETURN node
}
SET node.graph = $name
