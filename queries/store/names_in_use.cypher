// Every label and type of relationship in the database.
RETURN COLLECT { CALL db.labels() YIELD label RETURN label }
     + COLLECT { CALL db.relationshipTypes() YIELD relationshipType RETURN relationshipType } AS names
