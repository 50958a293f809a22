// Switches that run against the order in which the chosen rollouts use strategies.
// $graph (text): the graph's name
// $level (strategy|theme) = "strategy": which level to read
// $property (text) = null: count only one group of rollouts: the property that defines it
// $value (text) = null: and that group's value of it
MATCH (rollout:Rollout {graph: $graph})
WHERE ($property IS NULL OR coalesce(toString(rollout[$property]), '(none)') = $value)
WITH rollout, CASE $level WHEN 'theme' THEN rollout.theme_path ELSE rollout.algorithm END AS spans,
     CASE $level WHEN 'theme' THEN rollout.theme_starts ELSE rollout.algorithm_starts END + rollout.steps AS starts
WITH collect({rollout: rollout, spans: spans, starts: starts}) AS group
// A strategy's position: how far into their reasoning rollouts last use it, on average.
CALL (group) {
  UNWIND group AS row
  UNWIND range(0, size(row.spans) - 1) AS at
  WITH row.rollout AS rollout, row.spans[at] AS id, max(toFloat(row.starts[at + 1]) / row.starts[-1]) AS last
  WITH id, round(avg(last), 9) AS position
  RETURN collect({id: id, position: position}) AS order
}
UNWIND group AS row
UNWIND range(1, size(row.spans) - 1) AS at
WITH order, row.spans[at - 1] AS source, row.spans[at] AS target, count(*) AS count,
     count(DISTINCT row.rollout) AS rollouts, sum(toInteger(row.spans[at] IN row.spans[..at])) AS returns
WITH source, target, count, rollouts, returns,
     [each IN order WHERE each.id = target | each.position][0] <
     [each IN order WHERE each.id = source | each.position][0] AS back
WHERE back
RETURN source, target, count, rollouts, returns
ORDER BY count DESC, source, target
