// The values of a property as the named queries spell them.
UNWIND $builds AS build
MATCH (rollout:Rollout {cotgraph_build: build})
RETURN DISTINCT coalesce(toString(rollout[$property]), '(none)') AS value ORDER BY value
