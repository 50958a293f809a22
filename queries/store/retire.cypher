// Turns a graph into a draft with no writer. A study goes with its last graph.
MATCH (graph:Graph {cotgraph_build: $build})
CALL (graph) {
  MATCH (study:Study)-[:INCLUDES]->(graph) WHERE COUNT { (study)-[:INCLUDES]->() } = 1
  DETACH DELETE study
}
DETACH DELETE graph
CREATE (:CotgraphDraft {cotgraph_build: $build, touched: timestamp()})
