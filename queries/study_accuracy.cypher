// Each group's accuracy, length and changes of mind on each problem of a study.
// $study (text): the study's name
// $by (text) = "model": the property that defines the groups
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
MATCH (:Study {name: $study})-[:INCLUDES]->(graph:Graph)
MATCH (rollout:Rollout {graph: graph.name})
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
RETURN graph.name AS graph, rollout[$by] AS group, count(rollout) AS rollouts,
       count(rollout.correct) AS graded, avg(toInteger(rollout.correct)) AS accuracy,
       avg(rollout.steps) AS steps, avg(rollout.changes) AS changes
ORDER BY graph, group
