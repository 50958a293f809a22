// Each node's community. One thread and a seed make the result repeat.
CALL gds.leiden.stream($projection, {
  gamma: $resolution, relationshipWeightProperty: 'weight', randomSeed: 42, concurrency: 1, logProgress: false
}) YIELD nodeId, communityId
WITH communityId ORDER BY nodeId
RETURN collect(communityId) AS communities
