// How many of each group's rollouts have a tag, over a whole study, and in how many problems.
// The groups can be those of another tag.
// $study (text): the study's name
// $tag (text): the tag's name
// $by (text) = "model": the property that defines the groups
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
MATCH (:Study {name: $study})-[:INCLUDES]->(graph:Graph)
MATCH (rollout:Rollout {graph: graph.name})
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
RETURN rollout[$by] AS group, count(rollout[$tag]) AS rollouts, sum(toInteger(rollout[$tag])) AS tagged,
       avg(toInteger(rollout[$tag])) AS share, count(DISTINCT CASE WHEN rollout[$tag] THEN graph END) AS problems
ORDER BY group
