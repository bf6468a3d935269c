// A geometric tree has a few wide levels. A block takes a parent for each thread, and shares their children out evenly.
#pragma once

#include <algorithm>
#include <cmath>

#include "uts.cuh"

constexpr uint32_t kMostChildren = 100;

struct GeometricTree {
  struct alignas(8) Parent {
    Digest state;
    uint32_t children;
  };

  Parent root;
  uint32_t depth;
  uint32_t one;
  float per_halving;                   // About how many children each halving of 1 - u adds.
  uint32_t starts[kMostChildren + 2];  // The least random value with 0, 1, 2 and so on children.
};

// A float's bits are a rough logarithm. The table makes the guess exact.
__device__ inline uint32_t CountChildren(const uint32_t* starts, float per_halving, uint32_t random) {
  const uint32_t halvings = __float_as_uint(0x1p31F) - __float_as_uint(static_cast<float>(0x80000000 - random));
  uint32_t count = min(static_cast<uint32_t>(halvings * 0x1p-23F * per_halving), kMostChildren);
  while (random < starts[count]) --count;
  while (random >= starts[count + 1]) ++count;
  return count;
}

__global__ void __launch_bounds__(kThreads)
    GeometricLevels(const __grid_constant__ GeometricTree tree, Frontiers<GeometricTree::Parent> frontiers) {
  static_assert(kThreads <= 256, "a byte names a thread");
  __shared__ uint32_t starts[kMostChildren + 2];
  __shared__ Digest states[kThreads];
  __shared__ uint32_t first_children[kThreads];
  __shared__ uint8_t parent_of[kThreads * kMostChildren];
  __shared__ uint32_t children;
  if (threadIdx.x < kMostChildren + 2) starts[threadIdx.x] = tree.starts[threadIdx.x];
  __syncthreads();

  Total nodes = 0;
  if (blockIdx.x == 0 && threadIdx.x < 32 && tree.depth != 0) {
    if (threadIdx.x == 0) nodes = tree.root.children;
    frontiers.AppendIf(nodes != 0, tree.root, 0);
  }
  // The frontier is at `depth`. Its children are hashed, and theirs are counted.
  for (uint32_t depth = 0; depth + 1 < tree.depth; ++depth) {
    const uint32_t length = frontiers.Begin(depth);
    for (uint32_t first = blockIdx.x * kThreads; first < length; first += gridDim.x * kThreads) {
      const uint32_t index = first + threadIdx.x;
      const auto parent = index < length ? frontiers.Items(depth)[index] : GeometricTree::Parent{};
      if (threadIdx.x == 0) children = 0;
      __syncthreads();
      const uint32_t place = WarpReserve(parent.children, &children);
      states[threadIdx.x] = parent.state;
      first_children[threadIdx.x] = place;
      for (uint32_t child = 0; child < parent.children; ++child) parent_of[place + child] = threadIdx.x;
      __syncthreads();
      const uint32_t total = children;
      const auto hash = [&](uint32_t child) {
        return Child(states[parent_of[child]], child - first_children[parent_of[child]], tree.one);
      };
      if (depth + 2 == tree.depth) {
        // Only the last word of the hash is used, which saves its last four rounds.
        for (uint32_t child = threadIdx.x; child < total; child += kThreads) {
          nodes += CountChildren(starts, tree.per_halving, hash(child).Random());
        }
      } else {
        for (uint32_t child = threadIdx.x; child / 32 * 32 < total; child += kThreads) {
          const Digest state = hash(min(child, total - 1));
          const uint32_t count = child < total ? CountChildren(starts, tree.per_halving, state.Random()) : 0;
          nodes += count;
          frontiers.AppendIf(count != 0, {state, count}, depth + 1);
        }
      }
      __syncthreads();
    }
  }
  WarpAdd(nodes, &frontiers.counters->nodes);
}

inline void SearchGeometric(double branching, uint32_t depth, uint32_t seed) {
  const double log_failure = std::log(1 - 1 / (1 + branching));
  GeometricTree tree = {{Root(seed), 0}, depth, 1, static_cast<float>(std::log(0.5) / log_failure), {}};
  for (uint32_t count = 0; count <= kMostChildren; ++count) {
    uint32_t low = 0, high = 0x80000000;
    while (low < high) {
      const uint32_t middle = low + (high - low) / 2;
      if (std::log(1 - middle / kRandomValues) / log_failure >= count) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    tree.starts[count] = low;
  }
  tree.starts[kMostChildren + 1] = 0x80000000;
  const uint32_t* const above = std::upper_bound(tree.starts, std::end(tree.starts), tree.root.state.Random());
  tree.root.children = static_cast<uint32_t>(above - tree.starts - 1);
  SearchUts(GeometricLevels, tree, kThreads, 8, 80'000'000);
}
