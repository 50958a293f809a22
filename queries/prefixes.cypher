// The prefixes that were resampled, with how their continuations ended.
// $graph (text): the graph's name
// $ordinal (integer) = null: only the prefixes of this rollout
// $limit (integer) = 1000: the most rows
MATCH (rollout:Rollout {graph: $graph})-[:RESAMPLED]->(prefix:Prefix)
WHERE $ordinal IS NULL OR rollout.ordinal = $ordinal
OPTIONAL MATCH (rollout)-[:HAS_STEP]->(step:Step {end: prefix.end})
RETURN rollout.ordinal AS ordinal, step.index AS index, prefix.end AS end, prefix.model AS model,
       prefix.drawn AS drawn, prefix.continuations AS continuations, prefix.graded AS graded,
       prefix.p_correct AS p_correct, step.text AS text, prefix.settings AS settings
ORDER BY ordinal, end, drawn LIMIT $limit
