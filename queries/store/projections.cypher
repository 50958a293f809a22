// The projections that cotgraph made, and the seconds since.
CALL gds.graph.list() YIELD graphName, creationTime WHERE graphName STARTS WITH 'cotgraph-'
RETURN graphName AS name, duration.inSeconds(creationTime, datetime()).seconds AS age
