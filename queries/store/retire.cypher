// Turns a graph into a draft with no writer.
MATCH (graph:Graph {cotgraph_build: $build}) DETACH DELETE graph
CREATE (:CotgraphDraft {cotgraph_build: $build, touched: timestamp()})
