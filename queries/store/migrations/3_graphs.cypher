// Brings some graphs to format 3, in which a rollout lists where its steps start and end.
// `earlier_labels` marks roles and leanings that were found by the rules of format 2.
MATCH (graph:Graph) WHERE graph.cotgraph_build IS NOT NULL AND graph.format = 2
WITH graph ORDER BY graph.rollouts LIMIT 200
WITH collect(graph) AS graphs
// Small graphs share a transaction, and a large one has its own.
UNWIND [at IN range(0, size(graphs) - 1) WHERE at = 0 OR graphs[at].rollouts <= 100 | graphs[at]] AS graph
SET graph.format = 3, graph.clustered = true, graph.revision = graph.revision + 1,
    graph.earlier_labels = CASE WHEN 'roles' IN graph.filled THEN true END
WITH graph
CALL (graph) {
  MATCH (rollout:Rollout {cotgraph_build: graph.cotgraph_build})
  CALL (rollout) {
    UNWIND ['cotgraph_offsets', 'cotgraph_results'] AS old
    WITH old WHERE rollout[old] IS NOT NULL
    SET rollout['input_' + old] = rollout[old] REMOVE rollout[old]
  }
  SET rollout.cotgraph_offsets = COLLECT {
    MATCH (rollout)-[:HAS_STEP]->(step:Step) WITH step ORDER BY step.index
    UNWIND [step.start, step.end] AS offset RETURN offset
  }
}
RETURN graph.name AS name
