// The values of a property as the named queries spell them, with the number of rollouts for each.
MATCH (rollout:Rollout {cotgraph_build: $build})
RETURN coalesce(toString(rollout[$property]), '(none)') AS value, count(*) AS rollouts
ORDER BY value
