// Deletes some of a draft's clusters.
MATCH (cluster:Cluster {cotgraph_build: $build}) WITH cluster LIMIT 2000
DETACH DELETE cluster RETURN count(*) AS deleted
