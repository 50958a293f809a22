// Adds to the counts of SWITCH edges.
UNWIND $rows AS row
MATCH (source) WHERE elementId(source) = row.source
MATCH (target) WHERE elementId(target) = row.target
MERGE (source)-[edge:SWITCH]->(target)
SET edge.count = coalesce(edge.count, 0) + row.fields.count,
    edge.rollouts = coalesce(edge.rollouts, 0) + row.fields.rollouts
