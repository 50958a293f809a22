// The largest changes in the share of right continuations, from one measured prefix to the next.
// These are raw and were chosen for being large: `pivot` measures a jump on fresh draws.
// $graph (text): the graph's name
// $min_graded (integer) = 10: leave out the prefixes with fewer graded continuations
// $limit (integer) = 20: the most rows
MATCH (rollout:Rollout {graph: $graph})-[:RESAMPLED]->(prefix:Prefix) WHERE prefix.graded > 0
WITH rollout, prefix.model AS model, prefix.settings AS settings, prefix.end AS end, sum(prefix.graded) AS graded,
     sum(prefix.p_correct * prefix.graded) AS right
WHERE graded >= $min_graded
WITH rollout, model, settings, {end: end, rate: right / graded} AS place ORDER BY end
WITH rollout, model, settings, collect(place) AS places
UNWIND range(1, size(places) - 1) AS at
WITH rollout, model, settings, places[at - 1] AS before, places[at] AS after
RETURN rollout.ordinal AS ordinal, model, before.rate AS before, after.rate AS after,
       trim(substring(rollout.reasoning, before.end, after.end - before.end)) AS text, settings
ORDER BY abs(after - before) DESC, ordinal LIMIT $limit
