// A build's themes and strategies.
MATCH (node:Theme|Strategy {cotgraph_build: $build})
RETURN CASE WHEN node:Theme THEN 'theme' ELSE 'strategy' END AS level, properties(node) AS fields
ORDER BY coalesce(node.ordinal, node.id)
