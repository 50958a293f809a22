// A draft with no writer can never be published, and anyone may clear it. No row if it is no draft.
MATCH (draft:CotgraphDraft {cotgraph_build: $build}) REMOVE draft.writer RETURN true AS draft
