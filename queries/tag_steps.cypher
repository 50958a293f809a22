// The steps that have a tag, each between its neighbours.
// $graph (text): the graph's name
// $tag (text): the tag's name
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
// $limit (integer) = 100: the most rows
MATCH (:Tag {graph: $graph, name: $tag})<-[:TAGGED]-(step:Step)<-[:HAS_STEP]-(rollout:Rollout)
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
OPTIONAL MATCH (before:Step)-[:THEN]->(step)
OPTIONAL MATCH (step)-[:THEN]->(after:Step)
RETURN rollout.ordinal AS ordinal, rollout.model AS model, rollout.answer AS answer,
       rollout.correct AS correct, step.index AS index,
       before.text AS before, step.text AS text, after.text AS after
ORDER BY ordinal, index LIMIT $limit
