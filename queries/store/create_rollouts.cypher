// Rollouts with their steps. A row has a list for each property of the steps, and may have one for
// the element ids of their `clusters`, and `links` from them to the nodes of other levels.
UNWIND $rows AS row
MATCH (answer) WHERE elementId(answer) = row.answer
CREATE (rollout:Rollout)-[:ANSWERED]->(answer)
SET rollout = row.fields
WITH rollout, row, row.fields.cotgraph_offsets AS offsets
CALL (rollout, row, offsets) {
  UNWIND range(0, size(row.texts) - 1) AS index
  CREATE (rollout)-[:HAS_STEP]->(step:Step {
    index: index, start: offsets[2 * index], end: offsets[2 * index + 1], text: row.texts[index],
    role: row.roles[index], leaning: row.leanings[index], turn: row.turns[index], tool: row.tools[index],
    result: row.results[index]
  })
  RETURN collect(step) AS steps
}
CALL (steps) {
  UNWIND range(1, size(steps) - 1) AS index
  WITH steps[index - 1] AS earlier, steps[index] AS later
  CREATE (earlier)-[:THEN]->(later)
}
CALL (steps, row) {
  UNWIND range(0, coalesce(size(row.clusters), 0) - 1) AS index
  MATCH (cluster) WHERE elementId(cluster) = row.clusters[index]
  WITH steps[index] AS step, cluster
  CREATE (step)-[:IN_CLUSTER]->(cluster)
}
CALL (steps, row) {
  UNWIND row.links AS link
  UNWIND range(0, size(link.nodes) - 1) AS index
  MATCH (node) WHERE elementId(node) = link.nodes[index]
  WITH steps[index] AS step, node, link.type AS type
  CREATE (step)-[:$(type)]->(node)
}
