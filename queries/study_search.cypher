// The steps of a whole study that contain some text, in any letter case. A tool's result is searched whole.
// $study (text): the study's name
// $text (text) = "": what to look for
// $role (text) = null: only steps with this role
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
// $limit (integer) = 100: the most rows
MATCH (:Study {name: $study})-[:INCLUDES]->(graph:Graph)
MATCH (rollout:Rollout {graph: graph.name})
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
MATCH (rollout)-[:HAS_STEP]->(step:Step)
WHERE ($role IS NULL OR step.role = $role)
  AND (toLower(step.text) CONTAINS toLower($text) OR toLower(step.result) CONTAINS toLower($text))
RETURN graph.name AS graph, rollout.ordinal AS ordinal, rollout.model AS model,
       rollout.correct AS correct, step.index AS index, step.role AS role, step.text AS text
ORDER BY graph, ordinal, index LIMIT $limit
