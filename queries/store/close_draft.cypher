// Ends a draft whose nodes become a graph's.
MATCH (draft:CotgraphDraft {cotgraph_build: $build}) DELETE draft
