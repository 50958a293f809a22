// The tags, with their rules and how much they mark.
// $graph (text): the graph's name
MATCH (tag:Tag {graph: $graph})
OPTIONAL MATCH (tag)<-[:TAGGED]-(step:Step)<-[:HAS_STEP]-(rollout:Rollout)
WITH tag, count(step) AS steps, count(DISTINCT rollout) AS rollouts
RETURN tag.name AS tag, steps, rollouts + COUNT { (tag)<-[:TAGGED]-(:Rollout) } AS rollouts,
       tag.rule AS rule, coalesce(tag.part, 'reasoning') AS part
ORDER BY tag
