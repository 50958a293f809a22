// The steps that have a tag, each between its neighbours; or what it marks in responses, in context.
// $graph (text): the graph's name
// $tag (text): the tag's name
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
// $limit (integer) = 100: the most rows
MATCH (tag:Tag {graph: $graph, name: $tag})
CALL (tag) {
  MATCH (tag)<-[:TAGGED]-(step:Step)<-[:HAS_STEP]-(rollout:Rollout)
  OPTIONAL MATCH (before:Step)-[:THEN]->(step)
  OPTIONAL MATCH (step)-[:THEN]->(after:Step)
  RETURN rollout, step.index AS index, step.start AS start,
         before.text AS before, step.text AS text, after.text AS after
  UNION ALL MATCH (tag)<-[edge:TAGGED]-(rollout:Rollout)
  UNWIND range(0, size(edge.starts) - 1) AS at
  WITH rollout, edge.starts[at] AS start, edge.ends[at] AS end
  RETURN rollout, null AS index, start, right(left(rollout.response, start), 80) AS before,
         substring(rollout.response, start, end - start) AS text, substring(rollout.response, end, 80) AS after
}
WITH *
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
WITH * ORDER BY rollout.ordinal, start LIMIT $limit
RETURN rollout.ordinal AS ordinal, rollout.model AS model, rollout.answer AS answer,
       rollout.correct AS correct, index, before, text, after
