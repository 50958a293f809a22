// Indexes for deleting many graphs at a time.
CREATE INDEX cotgraph_draft_build IF NOT EXISTS FOR (n:CotgraphDraft) ON (n.cotgraph_build);
CREATE INDEX cotgraph_hidden_build IF NOT EXISTS FOR (n:CotgraphHidden) ON (n.cotgraph_build);
CREATE INDEX cotgraph_idea_set_build IF NOT EXISTS FOR (n:CotgraphIdeaSet) ON (n.cotgraph_build);
CREATE INDEX cotgraph_quotation_build IF NOT EXISTS FOR (n:CotgraphQuotation) ON (n.cotgraph_build);
CALL db.awaitIndexes(300)
