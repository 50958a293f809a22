// A draft owns the nodes of a build that is not yet a graph, or is one no longer.
CREATE (:CotgraphDraft {cotgraph_build: $build, writer: $writer, touched: timestamp()})
