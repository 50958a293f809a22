// Marks the database as a store of this format.
MERGE (store:CotgraphStore {id: 1}) ON CREATE SET store.format = $format
