// Records that migration $format is done, which makes that the store's format.
MERGE (store:CotgraphStore {id: 1}) SET store.changes = coalesce(store.changes, 0) + 1
WITH store WHERE coalesce(store.format, 0) < $format
SET store.format = $format, store['migration_' + $format] = toString(datetime())
