// Sets properties on a study. No row if it is gone.
MATCH (study:Study {cotgraph_build: $study}) SET study += $fields RETURN study.name AS name
