// How each graph is graded, in one row, as many small rows are slow to fetch.
MATCH (graph:Graph) WHERE graph.cotgraph_build IS NOT NULL
RETURN collect([graph.name, graph.grader, graph.expected]) AS graphs
