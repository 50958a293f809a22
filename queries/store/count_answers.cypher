// Counts the rollouts of some answers. `correct` is null unless they agree on it.
UNWIND $nodes AS id
MATCH (answer) WHERE elementId(answer) = id
MATCH (answer)<-[:ANSWERED]-(rollout:Rollout)
WITH answer, count(rollout) AS rollouts, collect(DISTINCT rollout.correct) AS grades
SET answer.rollouts = rollouts,
    answer.correct = CASE WHEN size(grades) = 1 AND answer.value <> $no_answer THEN grades[0] END
