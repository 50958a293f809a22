// Store format 2 recorded no prefix's settings or seed. A prefix that has just the counts of one of
// a file's rows came from that file, and gets them now.
UNWIND $rows AS row
MATCH (rollout:Rollout {cotgraph_build: $build, ordinal: row.ordinal})-[:RESAMPLED]->(prefix:Prefix {
  end: row.end, model: row.model, drawn: row.drawn, continuations: row.continuations,
  answers: row.answers, answer_counts: row.answer_counts})
WHERE prefix.settings IS NULL AND NOT EXISTS {
  (rollout)-[:RESAMPLED]->(:Prefix {
    end: row.end, model: row.model, drawn: row.drawn, settings: row.settings, seed: row.seed})
}
SET prefix.settings = row.settings, prefix.seed = row.seed
