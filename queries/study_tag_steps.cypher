// All that a tag marks in a study, each with what comes just before and after it.
// $study (text): the study's name
// $tag (text): the tag's name
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
// $limit (integer) = 100: the most rows
MATCH (:Study {name: $study})-[:INCLUDES]->(graph:Graph)
MATCH (tag:Tag {cotgraph_build: graph.cotgraph_build, name: $tag})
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
WITH * ORDER BY graph.name, rollout.ordinal, start LIMIT $limit
RETURN graph.name AS graph, rollout.ordinal AS ordinal, rollout.model AS model,
       rollout.correct AS correct, index, before, text, after
