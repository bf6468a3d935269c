// A binomial tree has very many narrow levels, and a grid barrier costs more than one of them. So each block takes an
// equal share of the frontier, and expands it for several levels in shared memory before the grid shares it out again.
#pragma once

#include <algorithm>
#include <cmath>

#include "uts.cuh"

constexpr unsigned kBinomialThreads = 512;
constexpr uint32_t kSharedParents = 1024;
// A block's work between two grid barriers, in hashes. A level costs its hashes, and `kLevelCost` for its latency.
constexpr uint32_t kTurnBudget = 8192;
constexpr uint32_t kLevelCost = 128;

struct BinomialTree {
  using Parent = Digest;

  Digest root;
  uint32_t root_children;
  uint32_t odds;  // A node has `children` children if its random value is below this.
  uint32_t children;
  uint32_t reciprocal;  // 2^32 / `children`, rounded up.
  uint32_t one;
};

// Expands `count` parents for one level or more, and returns this thread's share of the nodes. The descendants that
// are left go to the frontier of `next_turn`.
__device__ inline uint32_t ExpandInBlock(const BinomialTree& tree, const Frontiers<Digest>& frontiers,
                                         const Digest* parents, uint32_t count, uint32_t next_turn) {
  __shared__ Digest levels[2][kSharedParents];
  __shared__ uint32_t lengths[3];  // They take turns as those in `UtsCounters` do.
  if (threadIdx.x < 3) lengths[threadIdx.x] = 0;
  for (uint32_t index = threadIdx.x; index < count; index += kBinomialThreads) levels[0][index] = parents[index];
  __syncthreads();

  uint32_t nodes = 0, side = 0;
  for (uint32_t spent = 0, counter = 0; count != 0 && spent < kTurnBudget; side = 1 - side) {
    const uint32_t total = count * tree.children, next_counter = counter == 2 ? 0 : counter + 1;
    for (uint32_t child = threadIdx.x; child / 32 * 32 < total; child += kBinomialThreads) {
      const uint32_t parent = min(__umulhi(child, tree.reciprocal), count - 1);
      const Digest state = Child(levels[side][parent], child - parent * tree.children, tree.one);
      const bool is_parent = child < total && state.Random() < tree.odds;
      const uint32_t place = WarpReserveOne(is_parent, &lengths[counter]);
      if (is_parent && place < kSharedParents) levels[1 - side][place] = state;
      const bool spills = is_parent && place >= kSharedParents;
      if (__any_sync(kAllLanes, spills)) frontiers.AppendIf(spills, state, next_turn);
    }
    if (threadIdx.x == kBinomialThreads - 1) lengths[next_counter] = 0, nodes += total;
    __syncthreads();
    count = min(lengths[counter], kSharedParents);
    counter = next_counter;
    spent += total + kLevelCost;
  }
  for (uint32_t index = threadIdx.x; index / 32 * 32 < count; index += kBinomialThreads) {
    frontiers.AppendIf(index < count, levels[side][index], next_turn);
  }
  __syncthreads();
  return nodes;
}

__global__ void __launch_bounds__(kBinomialThreads)
    BinomialLevels(const __grid_constant__ BinomialTree tree, Frontiers<Digest> frontiers) {
  Total nodes = 0;
  const uint32_t thread = blockIdx.x * kBinomialThreads + threadIdx.x;
  for (uint32_t child = thread; child / 32 * 32 < tree.root_children; child += gridDim.x * kBinomialThreads) {
    const Digest state = Child(tree.root, child, 1);
    nodes += child < tree.root_children;
    frontiers.AppendIf(child < tree.root_children && state.Random() < tree.odds, state, 0);
  }
  for (uint32_t turn = 0, length; (length = frontiers.Begin(turn)) != 0; ++turn) {
    const uint32_t end = (blockIdx.x + 1) * length / gridDim.x;
    for (uint32_t first = blockIdx.x * length / gridDim.x; first < end; first += kSharedParents) {
      const uint32_t count = min(end - first, kSharedParents);
      nodes += ExpandInBlock(tree, frontiers, frontiers.Items(turn) + first, count, turn + 1);
    }
  }
  WarpAdd(nodes, &frontiers.counters->nodes);
}

inline void SearchBinomial(uint32_t root_children, double probability, uint32_t children, uint32_t seed) {
  // Within these limits, multiplying by the reciprocal divides exactly.
  if (children < 2 || children > 1000) Fail("a node must have 2 to 1000 children");
  const auto odds = static_cast<uint32_t>(std::ceil(probability * kRandomValues));
  const BinomialTree tree = {Root(seed), root_children, odds, children, UINT32_MAX / children + 1, 1};
  SearchUts(BinomialLevels, tree, kBinomialThreads, 1, 1U << 22);
}
