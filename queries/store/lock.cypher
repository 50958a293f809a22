// Makes every other change of a graph's name or labels wait until this transaction ends.
MATCH (store:CotgraphStore {id: 1}) SET store.changes = coalesce(store.changes, 0) + 1
