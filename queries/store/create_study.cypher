// A study with no graph yet.
CREATE (study:Study) SET study = $fields, study.revision = 0, study.next_ordinal = 0
