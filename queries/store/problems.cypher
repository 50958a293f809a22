// The problems and prompts of each graph whose name is one of $names or starts with $prefix.
MATCH (graph:Graph) WHERE graph.cotgraph_build IS NOT NULL AND (graph.name IN $names OR graph.name STARTS WITH $prefix)
MATCH (rollout:Rollout {cotgraph_build: graph.cotgraph_build})
RETURN DISTINCT graph.name AS graph, rollout.problem AS problem, rollout.prompt AS prompt ORDER BY graph
