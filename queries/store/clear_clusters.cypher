// Deletes some of the clusters of some drafts.
UNWIND $builds AS build
MATCH (cluster:Cluster {cotgraph_build: build}) WITH cluster LIMIT 2000
DETACH DELETE cluster RETURN count(*) AS deleted
