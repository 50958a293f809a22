// One rollout's texts and outcome.
// $graph (text): the graph's name
// $ordinal (integer): the rollout's place in the graph, from 0
MATCH (rollout:Rollout {graph: $graph, ordinal: $ordinal})
RETURN rollout.ordinal AS ordinal, rollout.id AS rollout, rollout.model AS model,
       rollout.prompt AS prompt, rollout.reasoning AS reasoning, rollout.response AS response,
       rollout.answer AS answer, rollout.correct AS correct, rollout.truncated AS truncated
