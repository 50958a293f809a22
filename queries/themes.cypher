// The themes, in the order in which rollouts meet them. `rollouts` have a span of the theme, and
// `rollouts_with_step` have any step in it, however briefly. The `example` is one typical step.
// $graph (text): the graph's name
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
MATCH (rollout:Rollout {graph: $graph})
WHERE size(keys($where)) > 0
  AND all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
WITH collect(rollout) AS group
MATCH (theme:Theme {graph: $graph})
// A theme's own figures are of all rollouts. Those of a group are counted.
CALL (group, theme) {
  WITH * WHERE size(keys($where)) > 0
  MATCH (theme)<-[:IN_THEME]-(cluster)<-[:IN_CLUSTER]-(:Step)<-[:HAS_STEP]-(rollout)
  WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
  RETURN {clusters: count(DISTINCT cluster), steps: count(*), rollouts_with_step: count(DISTINCT rollout)} AS counted
}
WITH theme, CASE size(keys($where)) WHEN 0 THEN properties(theme)
     ELSE counted {.*, rollouts: size([each IN group WHERE theme.id IN each.theme_path])} END AS figures
RETURN theme.id AS theme, theme.label AS label, theme.keywords AS keywords,
       figures.clusters AS clusters, figures.steps AS steps, figures.rollouts AS rollouts,
       figures.rollouts_with_step AS rollouts_with_step, theme.examples[0] AS example
ORDER BY theme
