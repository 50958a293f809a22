// Indexes that keep a store of many graphs quick, and for writing to a few rollouts at a time.
CREATE INDEX cotgraph_graph IF NOT EXISTS FOR (n:Graph) ON (n.name);
CREATE INDEX cotgraph_graph_build IF NOT EXISTS FOR (n:Graph) ON (n.cotgraph_build);
CREATE INDEX cotgraph_rollout_build_ordinal IF NOT EXISTS FOR (n:Rollout) ON (n.cotgraph_build, n.ordinal);
CREATE INDEX cotgraph_theme_build IF NOT EXISTS FOR (n:Theme) ON (n.cotgraph_build);
CREATE INDEX cotgraph_strategy_build IF NOT EXISTS FOR (n:Strategy) ON (n.cotgraph_build);
CREATE INDEX cotgraph_role_build IF NOT EXISTS FOR (n:Role) ON (n.cotgraph_build);
CREATE INDEX cotgraph_idea_build IF NOT EXISTS FOR (n:Idea) ON (n.cotgraph_build);
CREATE INDEX cotgraph_tag_build IF NOT EXISTS FOR (n:Tag) ON (n.cotgraph_build);
CREATE INDEX cotgraph_start_build IF NOT EXISTS FOR (n:Start) ON (n.cotgraph_build);
CREATE INDEX cotgraph_answer_build IF NOT EXISTS FOR (n:Answer) ON (n.cotgraph_build);
CALL db.awaitIndexes(300)
