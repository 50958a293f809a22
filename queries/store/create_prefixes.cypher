// One prefix for each row, in place of one that ends there and had the same model and purpose.
UNWIND $rows AS row
MATCH (rollout:Rollout {cotgraph_build: $build, ordinal: row.ordinal})
MERGE (rollout)-[:RESAMPLED]->(prefix:Prefix {end: row.end, model: row.model, drawn: row.drawn})
SET prefix += row REMOVE prefix.ordinal
