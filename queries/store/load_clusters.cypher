// A build's clusters in order, a thousand to a row, as many small rows are slow to fetch.
MATCH (cluster:Cluster {cotgraph_build: $build})-[:IN_THEME]->(theme:Theme)
WITH cluster, theme ORDER BY cluster.id
RETURN cluster.id / 1000 AS page,
       collect(cluster {.id, .text, .steps, .rollouts, .graded, .p_correct, .entropy,
                        .answer_entropy, .role, .neighbours, theme: theme.id}) AS clusters
ORDER BY page
