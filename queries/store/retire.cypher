// Turns graphs into drafts with no writer. A study goes with its last graph.
UNWIND $builds AS build
MATCH (graph:Graph {cotgraph_build: build})
WITH graph, build, [(study:Study)-[:INCLUDES]->(graph) | study] AS studies
DETACH DELETE graph
CREATE (:CotgraphDraft {cotgraph_build: build, touched: timestamp()})
WITH studies UNWIND studies AS study
WITH DISTINCT study
SET study.revision = study.revision + 1 REMOVE study.files
WITH study, study.name AS name
FOREACH (_ IN CASE WHEN EXISTS { (study)-[:INCLUDES]->() } THEN [] ELSE [1] END | DELETE study)
RETURN name
