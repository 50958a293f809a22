// Adds the figures of new rollouts to roles or strategies. A position is a mean over rollouts.
UNWIND $rows AS row
MATCH (node) WHERE elementId(node) = row.node
WITH node, row, node.rollouts + row.rollouts AS rollouts
SET node.position = round((coalesce(node.position, 0) * node.rollouts + row.position * row.rollouts) / rollouts, 9),
    node.rollouts = rollouts
