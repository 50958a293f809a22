// Each value of $field, "problem" or "prompt", in a study's graphs, with the graph that has it.
MATCH (:Study {cotgraph_build: $study})-[includes:INCLUDES]->(graph:Graph)
WITH graph ORDER BY includes.ordinal
CALL (graph) {
  MATCH (rollout:Rollout {cotgraph_build: graph.cotgraph_build})
  RETURN DISTINCT rollout[$field] AS value
}
RETURN collect([value, graph.name]) AS problems
