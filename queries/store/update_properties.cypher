// Sets properties on the rollouts of each row's build: its `changes` have a map for each ordinal.
UNWIND $rows AS row
MATCH (graph:Graph {cotgraph_build: row.build}) SET graph.revision = graph.revision + 1
WITH row
MATCH (rollout:Rollout {cotgraph_build: row.build}) SET rollout += row.changes[rollout.ordinal]
