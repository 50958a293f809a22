// The places where a rollout changes its mind, each with the two steps before it.
// $graph (text): the graph's name
// $to (text) = null: only changes to this answer
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
// $limit (integer) = 50: the most rows
MATCH (rollout:Rollout {graph: $graph})
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
UNWIND range(1, rollout.changes) AS at
WITH rollout, at WHERE $to IS NULL OR rollout.leaning_path[at] = $to
WITH rollout, at, rollout.leaning_starts[at] AS index ORDER BY rollout.ordinal, index LIMIT $limit
MATCH (rollout)-[:HAS_STEP]->(step:Step {index: index})<-[:THEN]-(before:Step)
OPTIONAL MATCH (before)<-[:THEN]-(earlier:Step)
RETURN rollout.ordinal AS ordinal, index, rollout.leaning_path[at - 1] AS from, step.leaning AS to,
       coalesce(earlier.text + ' ', '') + before.text AS before, step.text AS text
ORDER BY ordinal, index
