// Adds to the counts of NEXT edges, and sets the probabilities out of their sources anew.
UNWIND $rows AS row
MATCH (source) WHERE elementId(source) = row.source
MATCH (target) WHERE elementId(target) = row.target
MERGE (source)-[edge:NEXT]->(target)
SET edge.count = coalesce(edge.count, 0) + row.fields.count,
    edge.rollouts = coalesce(edge.rollouts, 0) + row.fields.rollouts
WITH DISTINCT source
MATCH (source)-[edge:NEXT]->()
SET edge.probability = toFloat(edge.count) / coalesce(source.steps, $rollouts)
