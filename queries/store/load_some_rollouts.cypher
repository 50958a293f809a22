// The rollouts at some places, each a graph's name and an ordinal.
UNWIND $places AS place
MATCH (rollout:Rollout {graph: place[0], ordinal: place[1]}) WHERE rollout.cotgraph_build IS NOT NULL
RETURN properties(rollout) AS fields
