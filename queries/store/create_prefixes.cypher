// One prefix for each row. It replaces one with no more continuations that ends there and had the
// same model, purpose, settings and seed.
UNWIND $rows AS row
MATCH (rollout:Rollout {cotgraph_build: $build, ordinal: row.ordinal})
CALL (rollout, row) {
  OPTIONAL MATCH (rollout)-[:RESAMPLED]->(old:Prefix {end: row.end, model: row.model, drawn: row.drawn})
  WHERE coalesce(old.settings, '') = coalesce(row.settings, '') AND coalesce(old.seed, 0) = coalesce(row.seed, 0)
  WITH old WHERE old IS NULL OR old.continuations <= row.continuations
  CREATE (rollout)-[:RESAMPLED]->(prefix:Prefix)
  SET prefix = row, prefix.said_anyway = coalesce(row.said_anyway, old.said_anyway)
  REMOVE prefix.ordinal
  DETACH DELETE old
}
