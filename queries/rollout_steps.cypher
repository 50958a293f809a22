// One rollout's steps, each with its cluster, theme, strategy, role and leaning.
// $graph (text): the graph's name
// $ordinal (integer): the rollout's place in the graph, from 0
MATCH (:Rollout {graph: $graph, ordinal: $ordinal})-[:HAS_STEP]->(step:Step),
      (step)-[:IN_CLUSTER]->(cluster:Cluster)-[:IN_THEME]->(theme:Theme)
OPTIONAL MATCH (step)-[:USES]->(strategy:Strategy)
RETURN step.index AS index, step.text AS text, step.start AS start, step.end AS end,
       cluster.id AS cluster, theme.id AS theme, strategy.id AS strategy,
       step.role AS role, step.leaning AS leaning, step.turn AS turn,
       [(step)-[:TAGGED]->(tag:Tag) | tag.name] AS tags
ORDER BY index
