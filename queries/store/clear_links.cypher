// Deletes some of the edges that lead from a graph's steps to a draft's hidden nodes.
MATCH (:CotgraphHidden {cotgraph_build: $build})<-[edge]-() WITH edge LIMIT 50000
DELETE edge RETURN count(*) AS deleted
