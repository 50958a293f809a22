// Each property that nodes with $label have in some builds, with the types of its values.
UNWIND $builds AS build
CALL (build) {
  MATCH (node:Rollout {cotgraph_build: build}) WHERE $label = 'Rollout' RETURN node
  UNION ALL MATCH (node:Cluster {cotgraph_build: build}) WHERE $label = 'Cluster' RETURN node LIMIT 500
  UNION ALL MATCH (node:Theme|Strategy|Role|Idea|Tag|Answer|Graph {cotgraph_build: build})
  WHERE $label IN labels(node) RETURN node
}
UNWIND keys(node) AS name
RETURN name, collect(DISTINCT split(valueType(node[name]), ' ')[0]) AS types
