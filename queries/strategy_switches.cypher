// Changes of strategy, commonest first. A return goes to a strategy that the rollout has used
// before; a back edge runs against the order in which the graph's rollouts use strategies.
// $graph (text): the graph's name
// $level (strategy|theme|role) = "strategy": which level to read
// $where (filter) = {}: only the rollouts with these values, as in {model: ['a', 'b']}
MATCH (rollout:Rollout {graph: $graph})
// A SWITCH counts all rollouts. A group's counts, and the returns, come from its rollouts' spans.
WHERE all(name IN keys($where) WHERE coalesce(toString(rollout[name]), '(none)') IN $where[name])
WITH rollout, rollout[CASE $level WHEN 'strategy' THEN 'algorithm' ELSE $level + '_path' END] AS spans
UNWIND range(1, size(spans) - 1) AS at
WITH spans[at - 1] AS source, spans[at] AS target, count(*) AS count,
     count(DISTINCT rollout) AS rollouts, sum(toInteger(spans[at] IN spans[..at])) AS returns
MATCH (node:Strategy|Theme|Role {graph: $graph, id: source})-[switch:SWITCH]->({id: target})
WHERE toLower(labels(node)[0]) = $level
RETURN source, target, count, rollouts, returns, switch.back AS back
ORDER BY count DESC, source, target
