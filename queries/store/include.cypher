// Puts the graphs $names at the end of a study, unless it has them. With $owns, it made them.
// No row if the study is gone.
MATCH (study:Study {cotgraph_build: $study})
WITH study, study.next_ordinal AS first
SET study.next_ordinal = first + size($names), study.revision = study.revision + 1
WITH study, first
CALL (study, first) {
  UNWIND range(0, size($names) - 1) AS at
  MATCH (graph:Graph {name: $names[at]}) WHERE graph.cotgraph_build IS NOT NULL
  MERGE (study)-[includes:INCLUDES]->(graph)
  ON CREATE SET includes.ordinal = first + at, includes.owns = $owns
  ON MATCH SET includes.owns = includes.owns OR $owns
}
RETURN study.name AS name
