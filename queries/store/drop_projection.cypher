// Drops a projection, if it exists.
CALL gds.graph.drop($projection, false) YIELD graphName RETURN graphName
