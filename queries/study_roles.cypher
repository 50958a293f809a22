// How each group's steps divide among the roles, over all problems of a study.
// $study (text): the study's name
// $by (text) = "model": the property that defines the groups
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
MATCH (:Study {name: $study})-[:INCLUDES]->(graph:Graph)
MATCH (rollout:Rollout {graph: graph.name})
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
WITH rollout[$by] AS group, collect(rollout) AS rollouts, sum(rollout.steps) AS total
UNWIND rollouts AS rollout
WITH group, total, rollout, rollout.role_starts + rollout.steps AS starts
UNWIND range(0, size(rollout.role_path) - 1) AS at
WITH group, total, rollout.role_path[at] AS role, sum(starts[at + 1] - starts[at]) AS steps,
     count(DISTINCT rollout) AS rollouts
RETURN group, role, rollouts, steps, toFloat(steps) / total AS share
ORDER BY group, steps DESC, role
