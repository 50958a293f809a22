// The clusters that most often come just before a stretch of tagged steps. `share` is of all such stretches.
// $graph (text): the graph's name
// $tag (text): the tag's name
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
// $limit (integer) = 20: the most rows
MATCH (tag:Tag {graph: $graph, name: $tag})<-[:TAGGED]-(step:Step)<-[:HAS_STEP]-(rollout:Rollout)
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
MATCH (step)<-[:THEN]-(other:Step) WHERE NOT (other)-[:TAGGED]->(tag)
MATCH (other)-[:IN_CLUSTER]->(cluster:Cluster)
WITH cluster, count(*) AS count, count(DISTINCT rollout) AS rollouts
WITH collect({cluster: cluster, count: count, rollouts: rollouts}) AS rows, sum(count) AS total
UNWIND rows AS row
RETURN row.cluster.id AS cluster, row.cluster.text AS text, row.count AS count, row.rollouts AS rollouts,
       toFloat(row.count) / total AS share
ORDER BY count DESC, cluster LIMIT $limit
