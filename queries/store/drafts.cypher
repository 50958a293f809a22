// Each draft, its writer, and the seconds since that last wrote.
MATCH (draft:CotgraphDraft)
RETURN draft.cotgraph_build AS build, draft.writer AS writer,
       (timestamp() - draft.touched) / 1000 AS idle
