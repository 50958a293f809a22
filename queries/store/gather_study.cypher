// Makes a study of the graphs $graphs, in place of any study of that name.
CALL () {
  MATCH (old:Study {name: $name}) WHERE old.cotgraph_build IS NOT NULL DETACH DELETE old
}
WITH $graphs AS names WHERE size(names) > 0
CREATE (study:Study {name: $name, cotgraph_build: randomUUID(), ingested: $ingested})
WITH study, names UNWIND range(0, size(names) - 1) AS at
MATCH (graph:Graph {name: names[at]}) WHERE graph.cotgraph_build IS NOT NULL
CREATE (study)-[:INCLUDES {ordinal: at}]->(graph)
