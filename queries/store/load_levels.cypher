// A build's themes, strategies and roles.
MATCH (node:Theme|Strategy|Role {cotgraph_build: $build})
RETURN toLower(labels(node)[0]) AS level, properties(node) AS fields
ORDER BY coalesce(node.ordinal, node.id)
