// The format of the store; no row if cotgraph has never written here.
MATCH (store:CotgraphStore) RETURN store.format AS format
