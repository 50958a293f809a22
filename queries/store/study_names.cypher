// The name of every study.
MATCH (study:Study) WHERE study.cotgraph_build IS NOT NULL RETURN study.name AS name ORDER BY name
