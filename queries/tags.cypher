// The tags, with their rules and how much they mark.
// $graph (text): the graph's name
MATCH (tag:Tag {graph: $graph})
OPTIONAL MATCH (tag)<-[:TAGGED]-(step:Step)<-[:HAS_STEP]-(rollout:Rollout)
RETURN tag.name AS tag, count(step) AS steps, count(DISTINCT rollout) AS rollouts, tag.rule AS rule
ORDER BY tag
