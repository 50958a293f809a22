// Clusters with a step that contains some text, in any letter case. A tool's result is searched whole.
// $graph (text): the graph's name
// $text (text): what to look for
// $limit (integer) = 20: the most rows
MATCH (cluster:Cluster {graph: $graph})<-[:IN_CLUSTER]-(step:Step)
WHERE toLower(step.text) CONTAINS toLower($text) OR toLower(step.result) CONTAINS toLower($text)
RETURN cluster.id AS cluster, cluster.text AS text, count(step) AS matches,
       min(step.text) AS example, cluster.rollouts AS rollouts, cluster.p_correct AS p_correct,
       cluster.entropy AS entropy
ORDER BY matches DESC, cluster LIMIT $limit
