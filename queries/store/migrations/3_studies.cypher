// Brings the studies to format 3, in which a study owns only the graphs that it made.
// An ingest of format 2 could adopt any graph, and left no record of which. So its `owns` stays null.
MATCH (study:Study) WHERE study.cotgraph_build IS NOT NULL AND study.revision IS NULL
CALL (study) {
  MATCH (study)-[includes:INCLUDES]->()
  SET includes.owns = CASE WHEN study.ingested THEN null ELSE false END
  RETURN max(includes.ordinal) AS last
}
SET study.revision = 0, study.next_ordinal = coalesce(last, -1) + 1
