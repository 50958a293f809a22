// Indexes and the store's own lock. No constraint touches a label that another application may use.
CREATE CONSTRAINT cotgraph_store IF NOT EXISTS FOR (n:CotgraphStore) REQUIRE n.id IS UNIQUE;
CREATE INDEX cotgraph_rollout IF NOT EXISTS FOR (n:Rollout) ON (n.graph);
CREATE INDEX cotgraph_rollout_ordinal IF NOT EXISTS FOR (n:Rollout) ON (n.graph, n.ordinal);
CREATE INDEX cotgraph_rollout_build IF NOT EXISTS FOR (n:Rollout) ON (n.cotgraph_build);
CREATE INDEX cotgraph_cluster IF NOT EXISTS FOR (n:Cluster) ON (n.graph);
CREATE INDEX cotgraph_cluster_id IF NOT EXISTS FOR (n:Cluster) ON (n.graph, n.id);
CREATE INDEX cotgraph_cluster_build IF NOT EXISTS FOR (n:Cluster) ON (n.cotgraph_build);
CALL db.awaitIndexes(300)
