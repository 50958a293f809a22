// For each name of a tag in some builds, its rollouts as [build's place, ordinal, steps, starts, ends].
UNWIND range(0, size($builds) - 1) AS place
MATCH (tag:Tag {cotgraph_build: $builds[place]})
CALL (tag, place) {
  CALL (tag, place) {
    MATCH (tag)<-[:TAGGED]-(step:Step)<-[:HAS_STEP]-(rollout:Rollout)
    WITH rollout, collect(step.index) AS steps
    RETURN [place, rollout.ordinal, steps, [], []] AS marked
    UNION ALL MATCH (tag)<-[edge:TAGGED]-(rollout:Rollout)
    RETURN [place, rollout.ordinal, [], edge.starts, edge.ends] AS marked
  }
  RETURN collect(marked) AS own
}
WITH tag, own, coalesce(tag.part, 'reasoning') AS part ORDER BY place
WITH tag.name AS name, collect(tag {.name, .rule, part})[0] AS fields,
     collect(DISTINCT part = 'response') AS on_response, collect(own) AS lists
RETURN fields, on_response, COLLECT { UNWIND lists AS own UNWIND own AS marked RETURN marked } AS rollouts
ORDER BY name
