// How the rollouts' answers are distributed. Unanswered rollouts end at (none).
// $graph (text): the graph's name
// $cluster (integer) = null: only rollouts through this cluster
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
MATCH (rollout:Rollout {graph: $graph})-[:ANSWERED]->(answer:Answer)
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
  AND ($cluster IS NULL OR $cluster IN rollout.cluster_path)
WITH answer, count(rollout) AS rollouts
WITH collect({answer: answer, rollouts: rollouts}) AS rows, sum(rollouts) AS total
UNWIND rows AS row
RETURN row.answer.value AS answer, row.answer.correct AS correct, row.rollouts AS rollouts,
       toFloat(row.rollouts) / total AS share
ORDER BY rollouts DESC, answer
