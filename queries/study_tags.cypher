// How many of each group's rollouts have a tag, on each problem of a study.
// $study (text): the study's name
// $tag (text): the tag's name
// $by (text) = "model": the property that defines the groups
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
MATCH (:Study {name: $study})-[:INCLUDES]->(graph:Graph)
MATCH (rollout:Rollout {graph: graph.name})
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
RETURN graph.name AS graph, rollout[$by] AS group, count(rollout[$tag]) AS rollouts,
       sum(toInteger(rollout[$tag])) AS tagged
ORDER BY graph, group
