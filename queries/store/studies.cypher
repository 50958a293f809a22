// The study $name, or all of them, each with the sums of its graphs' counts.
MATCH (study:Study) WHERE study.cotgraph_build IS NOT NULL AND ($name IS NULL OR study.name = $name)
CALL (study) {
  MATCH (study)-[:INCLUDES]->(graph:Graph)
  WITH count(graph) AS graphs, sum(graph.revision) AS revisions, sum(graph.rollouts) AS rollouts,
       sum(graph.unanswered) AS unanswered, sum(graph.truncated) AS truncated, sum(graph.steps) AS steps,
       sum(graph.text_bytes) AS text_bytes, sum(toInteger(graph.clustered)) AS clustered,
       count(graph.earlier_labels) AS earlier_labels, count(graph.only_clustered) AS only_clustered,
       count(graph.finding) AS findings
  RETURN {graphs: graphs, revisions: revisions, rollouts: rollouts, unanswered: unanswered,
          truncated: truncated, steps: steps, text_bytes: text_bytes, clustered: clustered,
          earlier_labels: earlier_labels, only_clustered: only_clustered, findings: findings} AS totals
}
RETURN properties(study) AS study, totals ORDER BY study.name
