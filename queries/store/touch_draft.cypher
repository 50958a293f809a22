// Locks a draft and shows that its writer lives. No row if it was given up.
MATCH (draft:CotgraphDraft {cotgraph_build: $build}) SET draft.touched = timestamp()
WITH draft WHERE draft.writer IS NOT NULL RETURN true AS open
