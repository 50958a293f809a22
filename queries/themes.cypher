// The themes, in the order in which rollouts meet them. `rollouts` have a span of the theme.
// $graph (text): the graph's name
MATCH (theme:Theme {graph: $graph})
RETURN theme.id AS theme, theme.label AS label, theme.keywords AS keywords,
       theme.clusters AS clusters, theme.steps AS steps, theme.rollouts AS rollouts
ORDER BY theme
