// A draft with no writer can never be published, and anyone may clear it. Names those that are drafts.
UNWIND $builds AS build
MATCH (draft:CotgraphDraft {cotgraph_build: build}) REMOVE draft.writer RETURN build
