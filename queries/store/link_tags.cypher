// The edges to a tag from one rollout for each row: from its `steps`, or from itself with offsets.
UNWIND $rows AS row
MATCH (tag) WHERE elementId(tag) = row.node
MATCH (rollout:Rollout {cotgraph_build: row.build, ordinal: row.ordinal})
CALL (tag, rollout, row) {
  WITH * WHERE row.starts IS NOT NULL
  CREATE (rollout)-[:TAGGED {starts: row.starts, ends: row.ends}]->(tag)
}
WITH tag, rollout, row.steps AS marked WHERE size(marked) > 0
MATCH (rollout)-[:HAS_STEP]->(step:Step) WHERE step.index IN marked
CREATE (step)-[:TAGGED]->(tag)
