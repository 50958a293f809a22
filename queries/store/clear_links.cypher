// Deletes some of the edges that lead from a graph's steps to the hidden nodes of some drafts.
UNWIND $builds AS build
MATCH (:CotgraphHidden {cotgraph_build: build})<-[edge]-() WITH edge LIMIT 50000
DELETE edge RETURN count(*) AS deleted
