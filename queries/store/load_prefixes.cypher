// The resampled prefixes of a build's rollouts.
MATCH (rollout:Rollout {cotgraph_build: $build})-[:RESAMPLED]->(prefix:Prefix)
RETURN prefix {.*, ordinal: rollout.ordinal} AS fields
ORDER BY rollout.ordinal, prefix.end, prefix.model, prefix.drawn
