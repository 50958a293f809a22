// Brings one graph to format 2, which gives rollouts more properties of cotgraph's own.
// The user's own properties of those names get `input_` before them until the name is free.
MATCH (graph:Graph) WHERE graph.cotgraph_build IS NOT NULL AND graph.format IS NULL
WITH graph LIMIT 1
SET graph.format = 2, graph.revision = graph.revision + 1
WITH graph
CALL (graph) {
  MATCH (rollout:Rollout {cotgraph_build: graph.cotgraph_build})
  UNWIND ['changes', 'settled', 'role_path', 'role_starts', 'leaning_path', 'leaning_starts',
          'cotgraph_parts'] AS old
  WITH rollout, old WHERE rollout[old] IS NOT NULL
  WITH rollout, old, reduce(name = old, key IN keys(rollout) |
         CASE WHEN name IN keys(rollout) THEN 'input_' + name ELSE name END) AS new
  SET rollout[new] = rollout[old] REMOVE rollout[old]
}
RETURN graph.name AS name
