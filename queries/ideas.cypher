// The ideas that `why` reports on correct and on the answers, with their findings.
// $graph (text): the graph's name
MATCH (idea:Idea {graph: $graph})<-[:SAYS]-(:Step)<-[:HAS_STEP]-(rollout:Rollout)
WITH DISTINCT idea, rollout
RETURN idea.id AS idea, idea.text AS text, count(rollout) AS rollouts,
       avg(toInteger(rollout.correct)) AS accuracy, idea.finding AS finding
ORDER BY rollouts DESC, idea
