// An edge of $type from steps to $nodes. A row lists the nodes of each step of one rollout.
WITH COLLECT { UNWIND $nodes AS id MATCH (node) WHERE elementId(node) = id RETURN node } AS nodes
UNWIND $rows AS row
MATCH (:Rollout {cotgraph_build: $owner, ordinal: row.ordinal})-[:HAS_STEP]->(step:Step)
UNWIND row.targets[step.index] AS target
WITH step, nodes[target] AS node
CREATE (step)-[:$($type)]->(node)
