// Deletes a study, and none of its graphs.
MATCH (study:Study {name: $name}) WHERE study.cotgraph_build IS NOT NULL DETACH DELETE study
