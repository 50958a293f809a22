// The roles of the steps just before and just after each stretch of tagged steps, over a whole study.
// `example` is the commonest such step.
// $study (text): the study's name
// $tag (text): the tag's name
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
MATCH (:Study {name: $study})-[:INCLUDES]->(graph:Graph)
MATCH (tag:Tag {cotgraph_build: graph.cotgraph_build, name: $tag})<-[:TAGGED]-(step:Step)<-[:HAS_STEP]-(rollout:Rollout)
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
MATCH (step)-[:THEN]-(other:Step) WHERE NOT (other)-[:TAGGED]->(tag)
WITH CASE WHEN other.index < step.index THEN 'before' ELSE 'after' END AS side, other.role AS role,
     other.text AS text, count(*) AS uses
ORDER BY uses DESC, text
WITH side, role, sum(uses) AS count, collect(text)[0] AS example
WITH side, collect({role: role, count: count, example: example}) AS rows, sum(count) AS total
UNWIND rows AS row
RETURN side, row.role AS role, row.count AS count, toFloat(row.count) / total AS share, row.example AS example
ORDER BY side DESC, count DESC, role
