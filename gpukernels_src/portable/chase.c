// Latency: one thread follows a chain in which each node holds the word index of the next.
//
// `order` lists the nodes as the chain visits them, so the chain is one full
// cycle. `cursor` holds the current node and the sum of all nodes visited, from launch to launch.
// Work: STEPS dependent loads per round, each with its address arithmetic.

FUNCTION uint successor(CONST_POINTER(uint) order, uint count, uint step) {
  return order[step + 1 == count ? 0 : step + 1];
}

// A thread links BATCH nodes.
KERNEL link_chain(IN(uint) order, OUT(uint) nodes, VALUE(uint) count) {
  for (uint step = GLOBAL_ID * BATCH; step < (GLOBAL_ID + 1) * BATCH && step < count; step++)
    nodes[order[step]] = successor(order, count, step);
}

// One group loads all nodes in order, many at a time. That leaves the caches as a lap of the chase
// would, in a small part of the time.
KERNEL warm_chain(IN(uint) order, IN(uint) nodes, OUT(uint) sums, VALUE(uint) count) {
  uint sum = 0;
  for (uint step = LOCAL_ID; step < count; step += GROUP_SIZE)
    sum += nodes[order[step]];
  sums[LOCAL_ID] = sum;
}

#define FOLLOW(nodes)                             \
  uint node = cursor[0], sum = cursor[1];         \
  for (uint round = 0; round < rounds; round++) { \
    UNROLL                                        \
    for (uint step = 0; step < STEPS; step++) {   \
      node = nodes[node];                         \
      sum += node;                                \
    }                                             \
  }                                               \
  cursor[0] = node;                               \
  cursor[1] = sum

KERNEL chase(IN(uint) nodes, OUT(uint) cursor, VALUE(uint) rounds) {
  FOLLOW(nodes);
}

KERNEL chase_shared(IN(uint) nodes, OUT(uint) cursor, VALUE(uint) rounds) {
  SHARED uint copy[SHARED_WORDS];
  for (uint word = 0; word < SHARED_WORDS; word++)
    copy[word] = nodes[word];
  FOLLOW(copy);
}
