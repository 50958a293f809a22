// How many of each group's rollouts have a phrase in their reasoning, in their response, and in both.
// Whole words count, in any letter case, and any number stands for any other. An agent's whole calls and
// results count as its reasoning.
// $study (text): the study's name
// $phrase (text): a few words in a row
// $by (text) = "model": the property that defines the groups
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
WITH split(trim($phrase), '') AS signs,
     '[\\p{L}&&[^\\p{IsHan}\\p{IsHiragana}\\p{IsKatakana}\\p{IsHangul}\\p{IsThai}ー]]' AS letter
WITH letter, signs[0] =~ letter AS opens_word, signs[-1] =~ letter AS ends_word,
     reduce(pattern = '', at IN range(0, size(signs) - 1) | pattern + CASE
       WHEN signs[at] =~ letter THEN signs[at]
       WHEN reduce(start = '', sign IN signs[..at + 1] | start + sign) =~ ('.*' + letter + '\\d+') THEN signs[at]
       WHEN at > 0 AND signs[at - 1] + signs[at] + coalesce(signs[at + 1], ' ') =~ '[\\d.,]\\d.|\\d[.,]\\d' THEN ''
       WHEN signs[at] =~ '\\d' THEN '\\h*(?<![\\d\\p{L}])\\d++(?:[.,]\\d++)*+\\h*'
       WHEN signs[at] = ' ' THEN CASE WHEN signs[at - 1] + signs[at + 1] =~ (letter + '{2}') THEN '\\h+' ELSE '\\h*' END
       WHEN signs[at] IN ["'", '’'] THEN "['’]"
       ELSE '\\h*\\Q' + signs[at] + '\\E\\h*' END) AS words
WITH '(?isu).*' + CASE WHEN opens_word THEN '(?<!' + letter + ')' ELSE '' END + words
     + CASE WHEN ends_word THEN '(?!' + letter + "|\\d|['’]t\\b)" ELSE '' END + '.*' AS pattern
MATCH (:Study {name: $study})-[:INCLUDES]->(graph:Graph)
MATCH (rollout:Rollout {graph: graph.name})
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
WITH graph, rollout, rollout.response =~ pattern AS response,
     rollout.reasoning <> rollout.response AND coalesce(rollout.reasoning_kind, '') <> 'response'
     AND any(text IN [rollout.reasoning] + coalesce(rollout.cotgraph_results, []) + coalesce(rollout.cotgraph_whole, [])
             WHERE text =~ pattern) AS reasoning
RETURN rollout[$by] AS group, count(*) AS rollouts, sum(toInteger(reasoning)) AS in_reasoning,
       sum(toInteger(response)) AS in_response, sum(toInteger(reasoning AND response)) AS in_both,
       count(DISTINCT CASE WHEN reasoning OR response THEN graph END) AS problems
ORDER BY group
